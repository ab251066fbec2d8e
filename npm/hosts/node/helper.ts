import type { WorkerHandle, WorkerListeners } from '../host.js';
import { spawn } from './spawn.js';

export function startHelperWorker(listeners: WorkerListeners): WorkerHandle {
  return spawn(new URL('./node-helper-worker.js', import.meta.url), listeners);
}
