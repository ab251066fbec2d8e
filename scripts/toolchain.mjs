// Finds the compilers and tools, and installs those that are missing from conda-forge into the
// per-user cache.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { cacheDirectory } from './cache.mjs';
import { findOnPath, run, stop, TO_STDERR } from './commands.mjs';

export const findConda = () => ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean);

/**
 * The folder of a cached environment with these packages.
 * @param {string[]} packages
 * @param {string} alternative What to do instead, for someone with no conda.
 * @param {string[]} [flags]
 * @returns {string}
 */
export function condaEnvironment(packages, alternative, flags = []) {
  const prefix = path.join(cacheDirectory(), packages.join('_').replaceAll('=', '-'));
  const complete = path.join(prefix, '.complete');
  if (existsSync(complete)) return prefix;
  const conda = findConda();
  if (!conda)
    stop(`Install micromamba, mamba or conda, so that ${packages.join(', ')} can be fetched. Or ${alternative}.`);
  console.error(`Installing ${packages.join(', ')} into ${prefix}...`);
  rmSync(prefix, { recursive: true, force: true });
  run(
    conda,
    [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
      ...flags,
      ...packages,
    ],
    { stdio: TO_STDERR },
  );
  writeFileSync(complete, '');
  return prefix;
}

/**
 * @param {string} program
 * @param {string} condaPackage
 * @param {RegExp} version What `program --version` must print, for the one on PATH to do.
 * @returns {string}
 */
export function tool(program, condaPackage, version) {
  if (version.test(String(spawnSync(program, ['--version']).stdout))) return findOnPath(program) ?? program;
  return path.join(condaEnvironment([condaPackage], `put ${program} (${condaPackage}) on PATH`), 'bin', program);
}

/** The environment in which `emcmake` and `emcc` are Emscripten 4. */
export function emscriptenEnvironment() {
  if (/^emcc .* 4\.\d+\.\d+/.test(String(spawnSync('emcc', ['--version']).stdout))) return process.env;
  const alternative = 'put Emscripten 4 on PATH (https://emscripten.org/docs/getting_started)';
  const emscripten = condaEnvironment(['emscripten=4.0.9'], alternative);
  // That package pins a Binaryen that is too old for it.
  const binaryen = condaEnvironment(['binaryen=121'], alternative);
  return {
    ...process.env,
    PATH: `${path.join(emscripten, 'bin')}${path.delimiter}${process.env.PATH}`,
    EM_BINARYEN_ROOT: binaryen,
  };
}

/** Binaryen's optimiser, as Emscripten uses it. */
export function wasmOptimizer() {
  const binaryen = run('em-config', ['BINARYEN_ROOT'], { env: emscriptenEnvironment(), stdio: 'pipe' });
  return path.join(binaryen.trim(), 'bin', 'wasm-opt');
}

/** Where CMake finds GoogleTest and SIMDe. Without conda they must be on the system. */
export function nativeLibraries() {
  return findConda() ? condaEnvironment(['gtest=1.17', 'simde=0.8.2'], '') : '';
}
