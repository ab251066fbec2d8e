// Interleaves the starts of all engines, each in a fresh page or process.
import { median } from '../statistics.mjs';
import { networksOf } from '../suites/index.mjs';
import { startersOf } from './job.mjs';

/** @import { Job, JobResult, Start, Starter, StartResults } from '../types.js' */

/**
 * @param {Job} job
 * @param {(job: Job) => Promise<JobResult<Start>>} run
 * @returns {Promise<JobResult<StartResults>>}
 */
export async function measureStarts(job, run) {
  const networks = [];
  let runtime = '';
  for (const network of networksOf(job).filter(({ name }) => job.names.includes(name))) {
    const { name, group } = network;
    console.error(`  ${name}`);
    const starters = /** @type {Starter[]} */ (Object.keys(startersOf(network)));
    /** @type {JobResult<Start>[][]} */
    const samples = starters.map(() => []);
    for (let round = 0; round < job.rounds; round++) {
      for (const [i, starter] of starters.entries()) samples[i].push(await run({ ...job, names: [name], starter }));
    }
    const typical = samples.map((all) => ({
      ms: median(all.map(({ ms }) => ms)),
      bytes: median(all.map(({ bytes }) => bytes)),
    }));
    networks.push({ name, group, starts: Object.fromEntries(starters.map((starter, i) => [starter, typical[i]])) });
    ({ runtime } = samples[0][0]);
  }
  return { runtime, backend: job.backend, threads: job.threads, networks };
}
