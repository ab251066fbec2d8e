// clang-tidy. The bindings compile only for wasm; the rest is checked as the native tests build it.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

import { buildNative } from './cmake.mjs';
import { root, run, stop } from './commands.mjs';
import { cppFiles, tools } from './lint-tools.mjs';
import { emscriptenEnvironment } from './toolchain.mjs';

const native = buildNative();
const env = emscriptenEnvironment();
const sysroot = path.join(run('em-config', ['CACHE'], { env, stdio: 'pipe' }).trim(), 'sysroot');
const forWasm = [
  '--',
  '--target=wasm32-unknown-emscripten',
  `--sysroot=${sysroot}`,
  `-isystem${sysroot}/include/compat`,
  '-std=c++20',
  '-Isrc',
  '-msimd128',
  '-matomics',
];
// The native build's precompiled headers may be GCC's.
const forNative = ['-p', native, '--extra-arg=-Wno-ignored-gch'];
const pending = cppFiles.filter((file) => file.endsWith('.cpp'));
let failed = false;
const work = async () => {
  for (let file; (file = pending.pop());) {
    const how = file.startsWith('bindings/') ? forWasm : forNative;
    await promisify(execFile)(path.join(tools, 'clang-tidy'), ['--quiet', file, ...how], { cwd: root }).catch(
      (error) => {
        console.error(error.stdout || error.message);
        failed = true;
      },
    );
  }
};
await Promise.all(Array.from({ length: availableParallelism() }, work));
if (failed) stop('clang-tidy failed');
