// The command line.
import { parseArgs } from 'node:util';

import { stop } from '../scripts/commands.mjs';
import { FRAME_CASES } from './images/cases.mjs';
import { PATHS } from './images/paths.mjs';
import { networksOf } from './suites/index.mjs';
import { SUITE } from './suites/networks.mjs';

const ENVIRONMENTS = ['chromium', 'node'];

const SUITES = /** @type {const} */ (['networks', 'further', 'primitives', 'start', 'interfaces', 'images']);

const USAGE = `Usage: npm run bench -- [options]

Times Ocellus against its peers, and prints Markdown.

  --suite NAME         networks (the default), against LiteRT.js and onnxruntime-web;
                       further, with models and sizes that nothing was tuned on;
                       primitives, with single operators, against onnxruntime-web;
                       start, for the time to a first result, and memory;
                       interfaces, for what a worker, ocellus/ort and the command add;
                       or images, against OpenCV.js and a canvas, on one thread
  --backend NAME       cpu (the default) or webgpu, which has a suite of six networks
  --env chromium|node  Where to run (default: both). Node is the one that runs this script
  --threads 1,2        The thread counts to run with (default: 1,2 for the networks on the CPU, and otherwise 1)
  --only REGEX         Only the cases whose name or group matches, in any case
  --rounds N           Timed turns for each engine, or profiled runs (default: 7)
  --json FILE          Also write the results there
  --profile            Print the time of each of Ocellus's steps, and leave out the peers
  --help               Print this

Networks: ${SUITE.map(({ name }) => name).join('; ')}`;

/**
 * Ends the script on --help or a mistake.
 * @param {string[]} args
 */
export function readOptions(args) {
  try {
    return parse(args);
  } catch (error) {
    return stop(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/** @param {string[]} args */
function parse(args) {
  const { values } = parseArgs({
    args,
    options: {
      suite: { type: 'string', default: 'networks' },
      backend: { type: 'string', default: 'cpu' },
      env: { type: 'string', default: ENVIRONMENTS.join() },
      threads: { type: 'string' },
      only: { type: 'string', default: '' },
      rounds: { type: 'string', default: '7' },
      json: { type: 'string' },
      profile: { type: 'boolean', default: false },
      help: { type: 'boolean' },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit();
  }
  const environments = values.env.split(',');
  if (!environments.every((name) => ENVIRONMENTS.includes(name))) throw new Error('--env takes chromium or node.');
  const only = new RegExp(values.only, 'i');
  const suite = SUITES.find((name) => name === values.suite);
  const { backend, threads = suite === 'networks' && backend === 'cpu' ? '1,2' : '1' } = values;
  if (backend !== 'cpu' && backend !== 'webgpu') throw new Error('--backend takes cpu or webgpu.');
  if (!suite) throw new Error(`--suite takes one of ${SUITES.join(', ')}.`);
  if (suite !== 'networks' && backend !== 'cpu') throw new Error('--backend is for the networks.');
  if (['start', 'interfaces'].includes(suite) && values.profile) throw new Error(`${suite} has no --profile.`);
  if (suite === 'images' && (values.profile || threads !== '1')) {
    throw new Error('--threads and --profile are for the networks.');
  }
  /** @type {{ name: string, group?: string }[]} */
  const cases = suite === 'images' ? [...FRAME_CASES, ...PATHS] : networksOf({ suite, backend });
  const names = cases.filter(({ name, group = name }) => only.test(name) || only.test(group)).map(({ name }) => name);
  if (names.length === 0) throw new Error(`No case matches ${only}.`);
  return {
    suite,
    backend: /** @type {import('./types.js').Backend} */ (backend),
    environments,
    names,
    threadCounts: threads.split(',').map((text) => count('--threads', text)),
    rounds: count('--rounds', values.rounds),
    jsonFile: values.json,
    profile: values.profile,
  };
}

/**
 * @param {string} option
 * @param {string} text
 */
function count(option, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${option} takes whole numbers from 1, not '${text}'.`);
  return Number(text);
}
