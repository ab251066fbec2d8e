// Installs the peers and generates the models, each only when its sources have changed.
import { readdirSync } from 'node:fs';
import path from 'node:path';

import { cacheDirectory, ensureFolder, hashOf } from '../scripts/cache.mjs';
import { root, run, TO_STDERR } from '../scripts/commands.mjs';
import { pythonEnvironment } from '../scripts/python.mjs';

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
  return ensureFolder(folder, hashOf([path.join(bench, 'package-lock.json')]), () => {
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
  return ensureFolder(folder, hash, () => {
    const python = pythonEnvironment('bench', requirements);
    console.error(`Generating models into ${folder}...`);
    // The converter may leave files in its working folder.
    run(python, ['-B', path.join(generator, 'generate.py'), folder], { cwd: folder, stdio: 'pipe' });
  });
}
