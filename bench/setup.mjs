// Installs the peers and generates the models, each only when its sources have changed.
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { cacheDirectory, ensureFolder, hashOf } from '../scripts/cache.mjs';
import { root, run, stop, TO_STDERR } from '../scripts/commands.mjs';
import { onnxModel } from '../scripts/onnx-writer.mjs';
import { pythonEnvironment } from '../scripts/python.mjs';

const bench = path.join(root, 'bench');
const generator = path.join(bench, 'models');
const requirements = path.join(generator, 'requirements.txt');

const MINILM = 'https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main';

/** Published models that no registry has. See docs/performance.md. */
export const corpus = path.resolve(root, process.env.OCELLUS_CORPUS ?? '../shared/corpus');

/** @type {Record<string, (files: import('./types.js').ModelFile[]) => string | Promise<string>>} */
const PROVIDERS = {
  packages: installPackages,
  generated: generateModels,
  minilm: downloadMiniLm,
  corpus: () => corpus,
  written: writeModels,
};

/**
 * The path of each folder that these files are in, by name.
 * @param {import('./types.js').ModelFile[]} files
 */
export async function prepareFolders(files) {
  /** @type {Record<string, string>} */
  const folders = {};
  // The peers are among the packages.
  for (const name of new Set(['packages', ...files.map(({ folder }) => folder)])) {
    folders[name] = await PROVIDERS[name](files.filter(({ folder }) => folder === name));
  }
  return folders;
}

/** @param {import('./types.js').ModelFile[]} files */
function writeModels(files) {
  const folder = path.join(root, 'build/bench');
  mkdirSync(folder, { recursive: true });
  for (const { path: name, graph } of files) if (graph) writeFileSync(path.join(folder, name), onnxModel(graph()));
  return folder;
}

/** @param {import('./types.js').ModelFile[]} files */
async function downloadMiniLm(files) {
  const folder = path.join(cacheDirectory(), 'all-MiniLM-L6-v2');
  mkdirSync(path.join(folder, 'onnx'), { recursive: true });
  for (const { path: file } of files) {
    const target = path.join(folder, file);
    if (existsSync(target)) continue;
    console.error(`Downloading ${MINILM}/${file}...`);
    const response = await fetch(`${MINILM}/${file}`);
    if (!response.ok) stop(`The server answered ${response.status}.`);
    writeFileSync(`${target}.part`, new Uint8Array(await response.arrayBuffer()));
    renameSync(`${target}.part`, target);
  }
  return folder;
}

export function installPackages() {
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
