// Runs a job in a fresh process of this Node.
import { fork } from 'node:child_process';
import { once } from 'node:events';

/** @import { Job, JobResult } from '../types.js' */

/**
 * @param {Job} job
 * @param {Record<string, string>} folders
 * @returns {Promise<JobResult>}
 */
export async function runInNode(job, folders) {
  // Whatever the engines print goes to standard error, to keep it out of the report.
  const child = fork(new URL('node-process.mjs', import.meta.url), [JSON.stringify({ job, folders })], {
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  let networks;
  child.on('message', (message) => {
    networks = message;
  });
  const [status, signal] = await once(child, 'close');
  if (!networks) throw new Error(`The Node process ended early (${signal ?? `status ${status}`})`);
  return { runtime: `Node ${process.versions.node}`, threads: job.threads, networks };
}
