// What the linting scripts share.
import { existsSync } from 'node:fs';
import path from 'node:path';

import { root, run } from './commands.mjs';
import { condaEnvironment } from './toolchain.mjs';

// Formatting differs between versions, so those on PATH will not do.
export const tools = path.join(
  condaEnvironment(['clang-tools=22', 'clang=22', 'mypy=1', 'numpy=2'], 'leave linting to CI'),
  'bin',
);
export const cppFiles = run('git', ['ls-files', '--cached', '--others', '--exclude-standard', '*.cpp', '*.h'], {
  stdio: 'pipe',
})
  .split('\n')
  .filter((file) => file && existsSync(path.join(root, file)));
