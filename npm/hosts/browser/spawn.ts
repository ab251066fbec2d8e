import type { WorkerHandle, WorkerListeners } from '../host.js';

/** `create` must be the literal `new Worker(new URL(...))` that bundlers look for, on the same `file`. */
export function spawn(file: string, create: () => Worker, listeners: WorkerListeners): WorkerHandle {
  const { url } = import.meta;
  let worker: Worker;
  if (url.startsWith('http') && new URL(url).origin !== self.origin) {
    // A worker's script must be of the page's origin, but it may import from a CDN.
    const script = new Blob([`import ${JSON.stringify(new URL(file, url))};`], { type: 'text/javascript' });
    worker = new Worker(URL.createObjectURL(script), { type: 'module' });
  } else {
    worker = create();
  }
  worker.onmessage = (event) => listeners.message(event.data);
  worker.onmessageerror = () => listeners.error('a message could not be passed');
  worker.onerror = (event) => {
    event.preventDefault();
    listeners.error(event.message || `${file} could not be loaded`);
  };
  return {
    post: (message, transfer = []) => worker.postMessage(message, transfer),
    keepAlive: () => undefined,
    terminate: () => worker.terminate(),
  };
}
