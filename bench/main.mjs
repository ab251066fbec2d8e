// `npm run bench`. The report goes to standard output, and progress to standard error.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { findChromium } from '../scripts/chromium.mjs';
import { root, stop } from '../scripts/commands.mjs';
import { runInChromium } from './hosts/chromium.mjs';
import { runInNode } from './hosts/node.mjs';
import { readOptions } from './options.mjs';
import { comparisonReport, profileReport, ratioOf } from './report.mjs';
import { prepareFolders } from './setup.mjs';

const LEGEND = "Times are median milliseconds. A ratio is the faster peer's time over that of our slowest format.";

const { environments, networks, threadCounts, rounds, jsonFile, profile } = readOptions(process.argv.slice(2));
if (!existsSync(path.join(root, 'dist/node.js'))) stop('Run `npm run build` first.');
if (environments.includes('chromium') && !findChromium()) {
  stop('Chromium was not found. Install it, set CHROMIUM to its path, or pass --env node.');
}
const folders = prepareFolders(networks);

const machine = `${os.cpus()[0]?.model.trim()}, ${os.availableParallelism()} cores, ${os.platform()} ${os.arch()}`;
const versions = {
  Ocellus: versionOf(root),
  'LiteRT.js': versionOf(path.join(folders.packages, '@litertjs/core')),
  'onnxruntime-web': versionOf(path.join(folders.packages, 'onnxruntime-web')),
};
console.log(
  `${machine}. ${Object.entries(versions)
    .map((entry) => entry.join(' '))
    .join(', ')}.`,
);
if (!profile) console.log(LEGEND);

const results = [];
for (const environment of environments) {
  // A job each, since the peers fix their threads when they start.
  for (const threads of threadCounts) {
    console.error(`\nRunning with --env ${environment} --threads ${threads}`);
    const job = { networks: networks.map(({ name }) => name), threads, rounds, profile };
    const result = await (environment === 'node' ? runInNode : runInChromium)(job, folders);
    console.log(`\n${(profile ? profileReport : comparisonReport)(result)}`);
    results.push({ ...result, networks: result.networks.map((network) => ({ ...network, ratio: ratioOf(network) })) });
  }
}

if (jsonFile) writeFileSync(jsonFile, `${JSON.stringify({ machine, versions, rounds, results }, null, 2)}\n`);
if (results.some((result) => result.networks.some(({ failure }) => failure))) stop('\nSome networks FAILED.');

/**
 * @param {string} folder
 * @returns {string}
 */
function versionOf(folder) {
  return JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8')).version;
}
