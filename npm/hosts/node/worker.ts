import type { WorkerHandle, WorkerListeners } from '../host.js';
import { packageFile } from './io.js';
import { spawn } from './spawn.js';

export function startEngineWorker(listeners: WorkerListeners): WorkerHandle {
  return spawn(packageFile(new URL('./node-worker.js', import.meta.url), 'node-worker.js'), listeners);
}
