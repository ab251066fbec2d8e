// `npm run lint`: clang-format, clang-tidy, ESLint, tsc and mypy. Warnings are errors.
// With --fix, the formatters rewrite the files and the other checks are left out.
import './build.mjs';

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

import { buildNative } from './cmake.mjs';
import { root, run, stop } from './commands.mjs';
import { condaEnvironment, emscriptenEnvironment } from './toolchain.mjs';

// Formatting differs between versions, so those on PATH will not do.
const tools = path.join(
  condaEnvironment(['clang-tools=21', 'clang=21', 'mypy=1', 'numpy=2'], 'leave linting to CI'),
  'bin',
);
const files = run('git', ['ls-files', '--cached', '--others', '--exclude-standard', '*.cpp', '*.h'], { stdio: 'pipe' })
  .split('\n')
  .filter((file) => file && existsSync(path.join(root, file)));

/** The bindings compile only for wasm; the rest is checked as the native tests build it. */
async function clangTidy() {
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
  const pending = files.filter((file) => file.endsWith('.cpp'));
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
}

const fix = process.argv.includes('--fix');
for (const folder of ['scripts/eslint', 'bench']) {
  if (!existsSync(path.join(root, folder, 'node_modules')))
    run('npm', ['ci', '--ignore-scripts', '--loglevel=error', '--prefix', folder]);
}
run(path.join(tools, 'clang-format'), [...(fix ? ['-i'] : ['--dry-run', '--Werror']), ...files]);
run('scripts/eslint/node_modules/.bin/prettier', [fix ? '--write' : '--check', '--log-level=warn', '**/*.{ts,mjs}']);
if (!fix) {
  run('scripts/eslint/node_modules/.bin/eslint', ['--config', 'scripts/eslint/config.mjs', '--max-warnings', '0', '.']);
  for (const project of ['.', 'bench', 'conformance']) run('node_modules/.bin/tsc', ['-p', project]);
  for (const folder of ['bench/models', 'conformance'])
    run(path.join(tools, 'mypy'), ['--strict', '.'], { cwd: path.join(root, folder) });
  await clangTidy();
}
