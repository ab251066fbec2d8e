// `npm run bench`. The report goes to standard output, and progress to standard error.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { findChromium } from '../scripts/chromium.mjs';
import { root, stop } from '../scripts/commands.mjs';
import { runInChromium } from './hosts/chromium.mjs';
import { runInNode } from './hosts/node.mjs';
import { imageReport } from './images/report.mjs';
import { timeCommand } from './interfaces/command.mjs';
import { interfaceReport } from './interfaces/report.mjs';
import { readOptions } from './options.mjs';
import { comparisonReport, profileReport, ratioOf } from './report.mjs';
import { corpus, prepareFolders } from './setup.mjs';
import { startReport } from './start/report.mjs';
import { measureStarts } from './start/rounds.mjs';
import { networksOf } from './suites/index.mjs';
import { STARTER } from './suites/networks.mjs';

/** @import { ImageResults, InterfaceResults, JobResult, NetworkResults, StartResults } from './types.js' */

const {
  suite,
  backend,
  names: wanted,
  environments,
  threadCounts,
  rounds,
  jsonFile,
  profile,
} = readOptions(process.argv.slice(2));

const NETWORK_PEERS = { 'LiteRT.js': '@litertjs/core', 'onnxruntime-web': 'onnxruntime-web' };

const { peers, legend, summarize } = {
  networks: {
    peers: NETWORK_PEERS,
    legend: "Times are median milliseconds. A ratio is the faster peer's time over that of our slowest format.",
    summarize: (/** @type {JobResult<NetworkResults>} */ result) => ({
      report: (profile ? profileReport : comparisonReport)(result),
      record: { ...result, networks: result.networks.map((network) => ({ ...network, ratio: ratioOf(network) })) },
      failed: result.networks.some(({ failure }) => failure),
    }),
  },
  start: {
    peers: NETWORK_PEERS,
    legend:
      'Times are median milliseconds from the import to the first result. Each figure of a peer is that of the better one.',
    summarize: (/** @type {JobResult<StartResults>} */ result) => ({
      report: startReport(result),
      record: result,
      failed: false,
    }),
  },
  interfaces: {
    peers: {},
    legend: 'Times are median milliseconds.',
    summarize: (/** @type {JobResult<InterfaceResults>} */ result) => ({
      report: interfaceReport(result),
      record: result,
      failed: false,
    }),
  },
  images: {
    peers: { 'OpenCV.js': '@techstark/opencv-js' },
    legend: "Times are median milliseconds, from a frame to a normalised tensor. A ratio is the peer's time over ours.",
    summarize: (/** @type {JobResult<ImageResults>} */ result) => ({
      report: imageReport(result),
      record: result,
      failed: result.frames.some(({ failure }) => failure),
    }),
  },
}[suite === 'further' || suite === 'primitives' ? 'networks' : suite];

if (!existsSync(path.join(root, 'dist/node.js'))) stop('Run `npm run build` first.');
if (environments.includes('chromium') && !findChromium()) {
  stop('Chromium was not found. Install it, set CHROMIUM to its path, or pass --env node.');
}
const absent = networksOf({ suite, backend })
  .filter(
    ({ name, files }) => wanted.includes(name) && Object.values(files)[0].folder === 'corpus' && !existsSync(corpus),
  )
  .map(({ name }) => name);
if (absent.length > 0) console.log(`Left out, since OCELLUS_CORPUS names no corpus: ${absent.join('; ')}.`);
const names = wanted.filter((name) => !absent.includes(name));
const files = networksOf({ suite, backend }).flatMap((network) =>
  names.includes(network.name) ? Object.values(network.files) : [],
);
const folders = await prepareFolders(backend === 'webgpu' ? [...files, STARTER] : files);

const machine = `${os.cpus()[0]?.model.trim()}, ${os.availableParallelism()} cores, ${os.platform()} ${os.arch()}`;
const versions = Object.fromEntries([
  ['Ocellus', versionOf(root)],
  ...Object.entries(peers).map(([name, folder]) => [name, versionOf(path.join(folders.packages, folder))]),
]);
console.log(
  `${machine}. ${Object.entries(versions)
    .map((entry) => entry.join(' '))
    .join(', ')}.`,
);
if (!profile) console.log(legend);

const summaries = [];
for (const environment of environments) {
  // A job each, since the peers fix their threads when they start.
  for (const threads of threadCounts) {
    console.error(`\nRunning with --env ${environment} --threads ${threads}`);
    const summary = summarize(await measure(environment, { suite, backend, names, threads, rounds, profile }));
    console.log(`\n${summary.report}`);
    summaries.push(summary);
  }
}

const results = summaries.map(({ record }) => record);
if (jsonFile) writeFileSync(jsonFile, `${JSON.stringify({ machine, versions, rounds, results }, null, 2)}\n`);
if (summaries.some(({ failed }) => failed)) stop('\nSome cases FAILED.');

/**
 * On the GPU each network gets a fresh page or process, so that its first run finds no shaders.
 * @param {string} environment
 * @param {import('./types.js').Job} job
 * @returns {Promise<any>} The results of the job's suite.
 */
async function measure(environment, job) {
  const run = environment === 'node' ? runInNode : runInChromium;
  if (job.suite === 'start') return measureStarts(job, (part) => run(part, folders));
  if (job.suite === 'interfaces' && environment === 'node') {
    /** @type {JobResult<InterfaceResults>} */
    const result = await run(job, folders);
    return { ...result, calls: [...result.calls, ...(await timeCommand(job, folders))] };
  }
  /** @type {JobResult<NetworkResults>[]} */
  const parts = [];
  for (const some of job.backend === 'webgpu' ? job.names.map((name) => [name]) : [job.names]) {
    parts.push(await run({ ...job, names: some }, folders));
  }
  return parts.length === 1 ? parts[0] : { ...parts[0], networks: parts.flatMap(({ networks }) => networks) };
}

/**
 * @param {string} folder
 * @returns {string}
 */
function versionOf(folder) {
  return JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8')).version;
}
