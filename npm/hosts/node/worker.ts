import type { WorkerHandle, WorkerListeners } from '../host.js';
import { spawn } from './spawn.js';

export function startEngineWorker(listeners: WorkerListeners): WorkerHandle {
  return spawn(new URL('./node-worker.js', import.meta.url), listeners);
}
