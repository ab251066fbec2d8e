import { parentPort } from 'node:worker_threads';

import type { Post } from '../host.js';

export function connectToParent(listener: (message: unknown) => void): Post {
  parentPort?.on('message', listener);
  return (message, transfer) => parentPort?.postMessage(message, transfer as ArrayBuffer[]);
}
