// `npm run lint`: clang-format, clang-tidy, ESLint, tsc, mypy and the order of includes. Warnings are errors.
// With --fix, the formatters rewrite the files and the other checks are left out. --no-tidy leaves
// out the slowest.
import './build.mjs';

import { existsSync } from 'node:fs';
import path from 'node:path';

import { root, run } from './commands.mjs';
import { cppFiles, tools } from './lint-tools.mjs';

const fix = process.argv.includes('--fix');
for (const folder of ['scripts/eslint', 'bench']) {
  if (!existsSync(path.join(root, folder, 'node_modules')))
    run('npm', ['ci', '--ignore-scripts', '--loglevel=error', '--prefix', folder]);
}
run(path.join(tools, 'clang-format'), [...(fix ? ['-i'] : ['--dry-run', '--Werror']), ...cppFiles]);
run('scripts/eslint/node_modules/.bin/prettier', [fix ? '--write' : '--check', '--log-level=warn', '**/*.{ts,mjs}']);
if (!fix) {
  await import('./check-layers.mjs');
  run('scripts/eslint/node_modules/.bin/eslint', ['--config', 'scripts/eslint/config.mjs', '--max-warnings', '0', '.']);
  for (const project of ['.', 'bench', 'conformance']) run('node_modules/.bin/tsc', ['-p', project]);
  for (const folder of ['bench/models', 'conformance'])
    run(path.join(tools, 'mypy'), ['--strict', '.'], { cwd: path.join(root, folder) });
  if (!process.argv.includes('--no-tidy')) await import('./tidy.mjs');
}
