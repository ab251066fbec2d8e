import type { Post } from '../host.js';

export function connectToParent(listener: (message: unknown) => void): Post {
  self.onmessage = (event) => listener(event.data);
  return (message, transfer = []) => self.postMessage(message, { transfer });
}
