// Checks Ocellus against the libraries whose results it promises. A suite is a pair of files here:
// NAME.py writes seeded cases through cases.py, and NAME.mjs exports `check(case)`, which runs one
// through the public API. It throws on a mismatch, and otherwise gives the largest difference.
// NAME.py is given the folder to write to, the per-user cache for what it fetches, and whatever
// `prepare()` gives, if NAME.mjs exports that.
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { cacheDirectory } from '../scripts/cache.mjs';
import { root, run, stop } from '../scripts/commands.mjs';
import { keepSeeds } from '../scripts/fuzz-seeds.mjs';
import { pythonEnvironment } from '../scripts/python.mjs';
import { condaEnvironment } from '../scripts/toolchain.mjs';
import { readCases } from './cases.mjs';

const folder = path.join(root, 'conformance');
const suites = readdirSync(folder)
  .map((file) => path.parse(file))
  .filter(({ name, ext }) => ext === '.py' && !name.endsWith('cases') && existsSync(path.join(folder, `${name}.mjs`)))
  .map(({ name }) => name);

const chosen = process.argv.length > 2 ? process.argv.slice(2) : suites;
if (!chosen.every((name) => suites.includes(name))) {
  stop(`Usage: node conformance/main.mjs [NAME...]\n\nNames: ${suites.join(', ')}`);
}
if (!existsSync(path.join(root, 'dist/node.js'))) stop('Run `npm run build` first.');

// PyPI's PyTorch would bring gigabytes of CUDA.
const withTorch = condaEnvironment(['python=3.13', 'pytorch-cpu=2.14'], 'leave these checks to CI');
const python = pythonEnvironment(
  'conformance',
  path.join(folder, 'requirements.txt'),
  path.join(withTorch, 'bin/python'),
);

const scratch = mkdtempSync(path.join(tmpdir(), 'ocellus-conformance-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
for (const name of chosen) {
  if (!(await runSuite(name))) process.exitCode = 1;
}

/**
 * Prints a report, and tells whether every case passed.
 * @param {string} name
 */
async function runSuite(name) {
  /** @type {{ check(referenceCase: unknown): Promise<number>, prepare?(): string[] }} */
  const { check, prepare } = await import(`./${name}.mjs`);
  const output = mkdtempSync(path.join(scratch, name));
  const given = [output, cacheDirectory(), ...(prepare?.() ?? [])];
  run(python, ['-B', path.join(folder, `${name}.py`), ...given], { cwd: output, stdio: 'pipe' });
  const cases = readCases(output);
  keepSeeds(name, cases);
  const differences = [];
  for (const referenceCase of cases) {
    try {
      differences.push(await check(referenceCase));
    } catch (error) {
      console.log(`FAILED ${name}: ${referenceCase.name}: ${/** @type {Error} */ (error).message}`);
    }
  }
  const largest = Number(Math.max(0, ...differences).toPrecision(3));
  console.log(`${name}: ${differences.length} of ${cases.length} cases agree, differing by at most ${largest}`);
  return cases.length > 0 && differences.length === cases.length;
}
