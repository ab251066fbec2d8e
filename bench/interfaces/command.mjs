// `ocellus run` on a picture, against the least script that does the same. Each is a whole process.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

import { root } from '../../scripts/commands.mjs';
import { samplePhoto } from '../../scripts/sample-photo.mjs';
import { networksOf } from '../suites/index.mjs';
import { timeInterleaved } from '../timing.mjs';

const PACE = { warmUp: { calls: 1, ms: 0 }, turn: { calls: 2, ms: 0 }, pauseMs: 0 };

const SCRIPT = `
  const { load } = await import(${JSON.stringify(pathToFileURL(path.join(root, 'dist/node.js')))});
  const [, model, photo, threads] = process.argv;
  const { outputs } = await (await load(model, { threads: Number(threads) })).runImage(photo);
  console.log(Object.keys(outputs).join());`;

/**
 * @param {import('../types.js').Job} job
 * @param {Record<string, string>} folders
 * @returns {Promise<import('../types.js').InterfaceResults['calls']>}
 */
export async function timeCommand(job, folders) {
  const node = (/** @type {string[]} */ args) => () => promisify(execFile)(process.execPath, args);
  const [photo, threads] = [samplePhoto(), String(job.threads)];
  const calls = [];
  for (const { name, files } of networksOf(job).filter(
    ({ name, group }) => group === 'Camera' && job.names.includes(name),
  )) {
    const [{ folder, path: file }] = Object.values(files);
    const model = path.join(folders[folder], file);
    const script = node(['--input-type=module', '-e', SCRIPT, model, photo, threads]);
    const command = node([path.join(root, 'dist/cli.js'), 'run', model, photo, '--threads', threads]);
    const [plainMs, ms] = await timeInterleaved([script, command], job.rounds, PACE);
    calls.push({ name, way: 'The command', plainMs, ms });
  }
  return calls;
}
