import { existsSync } from 'node:fs';
import path from 'node:path';

import { findOnPath, root, run, stop, TO_STDERR } from './commands.mjs';
import { condaEnvironment, emscriptenEnvironment, nativeLibraries, tool } from './toolchain.mjs';

/**
 * Configures a folder under build/ the first time, then builds it.
 * @param {string} name
 * @param {string[]} launcher
 * @param {string[]} definitions
 * @param {NodeJS.ProcessEnv} env
 * @returns {string} The folder.
 */
function build(name, launcher, definitions, env) {
  const folder = path.join(root, 'build', name);
  const cmake = tool('cmake', 'cmake=4', /version (3\.(2[2-9]|[3-9]\d)|[4-9])/);
  if (!existsSync(path.join(folder, 'build.ninja'))) {
    const ninja = tool('ninja', 'ninja=1', /^1\./);
    const flatc = tool('flatc', 'flatbuffers=25', /version 2[4-9]/);
    const [program = cmake, ...args] = [...launcher, cmake];
    run(
      program,
      [
        ...args,
        '-S',
        root,
        '-B',
        folder,
        '-G',
        'Ninja',
        `-DCMAKE_MAKE_PROGRAM=${ninja}`,
        `-DFLATC=${flatc}`,
        ...definitions,
      ],
      { env, stdio: 'pipe' },
    );
  }
  console.error(`Building ${name}...`);
  // A log gets the compiler's output only on failure; a terminal shows the progress line.
  run(cmake, ['--build', folder], { env, stdio: process.stderr.isTTY ? TO_STDERR : 'pipe' });
  return folder;
}

/** @param {boolean} threads */
export function buildWasm(threads) {
  return build(
    threads ? 'wasm-threads' : 'wasm',
    ['emcmake'],
    [`-DOCELLUS_THREADS=${threads}`],
    emscriptenEnvironment(),
  );
}

export function buildNative() {
  if (!process.env.CXX && !findOnPath('c++'))
    stop('The native tests need a C++20 compiler: install GCC 12 or Clang 16, or later.');
  return build('native', [], [`-DCMAKE_PREFIX_PATH=${nativeLibraries()}`], process.env);
}

export function buildFuzzers() {
  const clang = condaEnvironment(['clangxx=22', 'compiler-rt=22'], 'leave fuzzing to CI');
  const definitions = {
    CMAKE_CXX_COMPILER: path.join(clang, 'bin/clang++'),
    CMAKE_PREFIX_PATH: nativeLibraries(),
    OCELLUS_FUZZ: 'ON',
  };
  const flags = Object.entries(definitions).map(([name, value]) => `-D${name}=${value}`);
  return build('fuzz', [], flags, process.env);
}
