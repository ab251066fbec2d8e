import type { WorkerHandle, WorkerListeners } from '../host.js';
import { spawn } from './spawn.js';

export function startHelperWorker(listeners: WorkerListeners): WorkerHandle {
  return spawn(
    'browser-helper-worker.js',
    () => new Worker(new URL('./browser-helper-worker.js', import.meta.url), { type: 'module' }),
    listeners,
  );
}
