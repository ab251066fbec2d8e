// Apart from helper.ts, so that the worker's own code does not refer to itself.
import type { WorkerHandle, WorkerListeners } from '../host.js';
import { spawn } from './spawn.js';

export function startEngineWorker(listeners: WorkerListeners): WorkerHandle {
  return spawn(
    'browser-worker.js',
    () => new Worker(new URL('./browser-worker.js', import.meta.url), { type: 'module' }),
    listeners,
  );
}
