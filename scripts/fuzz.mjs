// `npm run fuzz`: libFuzzer under ASan and UBSan.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { parseArgs, promisify } from 'node:util';

import { buildFuzzers } from './cmake.mjs';
import { installDependencies, root, run, stop } from './commands.mjs';
import { MAX_SEED_BYTES, seedFolder, writeSignatureSeeds } from './fuzz-seeds.mjs';

const USAGE = `Usage: npm run fuzz -- [TARGET...] [--minutes N | --quick]

Targets: onnx, tflite, mnn, signature, image. Each runs for 15 minutes, and keeps what it learns in build/corpus.
--quick is the pass for CI: the seeds, and a seeded series of changes to them.`;

/** @type {Record<string, { seeds: string[], maxBytes: number }>} */
const TARGETS = {
  onnx: { seeds: [seedFolder('models')], maxBytes: MAX_SEED_BYTES },
  tflite: { seeds: [seedFolder('models')], maxBytes: MAX_SEED_BYTES },
  mnn: { seeds: [seedFolder('models')], maxBytes: MAX_SEED_BYTES },
  signature: { seeds: [seedFolder('signatures')], maxBytes: 5000 },
  image: { seeds: [], maxBytes: 256 },
};
/** libFuzzer counts the seeds among them. */
const QUICK_RUNS = 20_000;

const { values, positionals } = parseArgs({
  options: { minutes: { type: 'string', default: '15' }, quick: { type: 'boolean' } },
  allowPositionals: true,
});
const pending = positionals.length > 0 ? positionals : Object.keys(TARGETS);
if (!pending.every((name) => Object.hasOwn(TARGETS, name)) || !(Number(values.minutes) > 0)) stop(USAGE);

installDependencies();
if (!existsSync(seedFolder('models'))) run('npm', ['run', 'conformance']);
writeSignatureSeeds();
const folder = buildFuzzers();

/** @param {string} name */
async function fuzz(name) {
  const { seeds, maxBytes } = TARGETS[name];
  const corpus = path.join(root, 'build/corpus', name);
  mkdirSync(corpus, { recursive: true });
  const length = values.quick
    ? ['-seed=1', `-runs=${QUICK_RUNS}`]
    : [`-max_total_time=${Math.ceil(60 * Number(values.minutes))}`];
  const limits = [`-max_len=${maxBytes}`, '-timeout=60', '-rss_limit_mb=4096'];
  const options = [...length, ...limits, `-artifact_prefix=${corpus}-`, '-print_final_stats=1', corpus, ...seeds];
  try {
    const program = path.join(folder, 'tests/fuzz', `fuzz_${name}`);
    const { stderr } = await promisify(execFile)(program, options, { maxBuffer: Infinity });
    console.log(`${name}: no finding. ${/^Done .*/m.exec(stderr)?.[0]}`);
  } catch (error) {
    const lines = /** @type {{ stderr: string }} */ (error).stderr.split('\n');
    console.error(`${name}:\n${lines.filter((line) => !line.startsWith('#')).join('\n')}`);
    process.exitCode = 1;
  }
}

const work = async () => {
  for (let name; (name = pending.shift());) await fuzz(name);
};
await Promise.all(Array.from({ length: availableParallelism() }, work));
