// The command line.
import { parseArgs } from 'node:util';

import { stop } from '../scripts/commands.mjs';
import { SUITE } from './suite.mjs';

const ENVIRONMENTS = ['chromium', 'node'];

const USAGE = `Usage: npm run bench -- [options]

Times Ocellus against LiteRT.js and onnxruntime-web, and prints Markdown.

  --env chromium|node  Where to run (default: both). Node is the one that runs this script
  --threads 1,2        The thread counts to run with (default: 1,2)
  --only REGEX         Only the networks whose name or group matches, in any case
  --rounds N           Timed turns for each engine, or profiled runs (default: 7)
  --json FILE          Also write the results there
  --profile            Print the time of each of Ocellus's steps, and leave out the peers
  --help               Print this

Networks: ${SUITE.map(({ name }) => name).join(', ')}`;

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
      env: { type: 'string', default: ENVIRONMENTS.join() },
      threads: { type: 'string', default: '1,2' },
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
  const networks = SUITE.filter(({ name, group }) => only.test(name) || only.test(group));
  if (networks.length === 0) throw new Error(`No network matches ${only}.`);
  return {
    environments,
    networks,
    threadCounts: values.threads.split(',').map((text) => count('--threads', text)),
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
