// Installs the peers and generates the models, each only when its sources have changed.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { cacheDirectory } from '../scripts/cache.mjs';
import { findOnPath, root, run, stop, TO_STDERR } from '../scripts/commands.mjs';

const bench = path.join(root, 'bench');
const generator = path.join(bench, 'models');
const requirements = path.join(generator, 'requirements.txt');

/** @type {Record<string, () => string>} */
const PROVIDERS = { packages: installPackages, generated: generateModels };

/**
 * The path of each folder that these networks' files are in, by name.
 * @param {import('./types.js').Network[]} networks
 * @returns {Record<string, string>}
 */
export function prepareFolders(networks) {
  const needed = networks.flatMap(({ files }) => Object.values(files).map(({ folder }) => folder));
  // The peers are among the packages.
  return Object.fromEntries([...new Set(['packages', ...needed])].map((name) => [name, PROVIDERS[name]()]));
}

function installPackages() {
  const folder = path.join(bench, 'node_modules');
  return ensure(folder, hashOf([path.join(bench, 'package-lock.json')]), () => {
    console.error('Installing the peers and the published models...');
    run('npm', ['ci', '--prefix', bench, '--ignore-scripts', '--no-audit', '--no-fund'], { stdio: TO_STDERR });
  });
}

function generateModels() {
  const sources = readdirSync(generator)
    .filter((name) => name.endsWith('.py'))
    .sort();
  const hash = hashOf([requirements, ...sources.map((name) => path.join(generator, name))]);
  const folder = path.join(cacheDirectory(), `bench-models-${hash}`);
  return ensure(folder, hash, () => {
    const python = installPython();
    console.error(`Generating models into ${folder}...`);
    // The converter may leave files in its working folder.
    run(python, ['-B', path.join(generator, 'generate.py'), folder], { cwd: folder, stdio: 'pipe' });
  });
}

/** The interpreter of a virtual environment that has the generator's requirements. */
function installPython() {
  const hash = hashOf([requirements]);
  const folder = path.join(cacheDirectory(), `bench-python-${hash}`);
  const python = path.join(folder, 'bin', 'python');
  ensure(folder, hash, () => {
    const systemPython = findOnPath('python3') ?? stop('Put Python 3.11 or later on PATH, to generate the models.');
    console.error(`Installing the model generator's packages into ${folder}...`);
    run(systemPython, ['-m', 'venv', folder], { stdio: TO_STDERR });
    run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', requirements], {
      stdio: TO_STDERR,
    });
  });
  return python;
}

/**
 * Fills a folder afresh, unless that was once completed for the same hash.
 * @param {string} folder
 * @param {string} hash
 * @param {() => void} fill
 */
function ensure(folder, hash, fill) {
  const marker = path.join(folder, `.complete-${hash}`);
  if (existsSync(marker)) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill();
  writeFileSync(marker, '');
  return folder;
}

/** @param {string[]} files */
function hashOf(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest('hex').slice(0, 12);
}
