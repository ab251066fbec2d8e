import { Worker } from 'node:worker_threads';

import type { WorkerHandle, WorkerListeners } from '../host.js';

export function spawn(script: URL, listeners: WorkerListeners): WorkerHandle {
  // The process's own flags, such as --input-type or a loader, are not meant for our script.
  const worker = new Worker(script, { execArgv: [] });
  worker.on('message', (message) => listeners.message(message));
  worker.on('error', (error) => listeners.error(error.message));
  worker.on('exit', () => listeners.error('it has exited'));
  return {
    post: (message, transfer) => worker.postMessage(message, transfer as ArrayBuffer[]),
    keepAlive: (on) => (on ? worker.ref() : worker.unref()),
    terminate: () => void worker.terminate(),
  };
}
