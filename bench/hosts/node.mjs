// Runs a job in a fresh process of this Node.
import { fork } from 'node:child_process';
import { once } from 'node:events';

/** @import { Job, JobResult } from '../types.js' */

/**
 * @template Results Those of the job's suite.
 * @param {Job} job
 * @param {Record<string, string>} folders
 * @returns {Promise<JobResult<Results>>}
 */
export async function runInNode(job, folders) {
  // Whatever the engines print goes to standard error, to keep it out of the report.
  const child = fork(new URL('node-process.mjs', import.meta.url), [JSON.stringify({ job, folders })], {
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  /** @type {Results | undefined} */
  let results;
  child.on('message', (message) => {
    results = /** @type {Results} */ (message);
  });
  const [status, signal] = await once(child, 'close');
  if (!results) throw new Error(`The Node process ended early (${signal ?? `status ${status}`})`);
  return { runtime: `Node ${process.versions.node}`, backend: job.backend, threads: job.threads, ...results };
}
