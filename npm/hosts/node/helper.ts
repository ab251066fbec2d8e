import type { WorkerHandle, WorkerListeners } from '../host.js';
import { packageFile } from './io.js';
import { spawn } from './spawn.js';

export function startHelperWorker(listeners: WorkerListeners): WorkerHandle {
  return spawn(packageFile(new URL('./node-helper-worker.js', import.meta.url), 'node-helper-worker.js'), listeners);
}
