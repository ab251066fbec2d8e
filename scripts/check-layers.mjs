// Checks that each folder of src/ includes only those that docs/architecture.md lists above it.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

import { root, stop } from './commands.mjs';

const table = /^\| `base`[^]*?\n\n/m.exec(readFileSync(path.join(root, 'docs/architecture.md'), 'utf8'))?.[0] ?? '';
/** The folders of one row may not include each other. */
const rows = table
  .split('\n')
  .map((row) => Array.from(row.split('|')[1]?.matchAll(/`(.+?)`/g) ?? [], (match) => match[1]));
const rowOf = (/** @type {string} */ folder) => rows.findIndex((row) => row.includes(folder));

const faults = [];
for (const file of readdirSync(path.join(root, 'src'), { recursive: true, encoding: 'utf8' })) {
  if (!/\.(h|cpp)$/.test(file)) continue;
  const folder = path.dirname(file);
  if (rowOf(folder) < 0) faults.push(`src/${folder} is not in the table of docs/architecture.md`);
  const source = readFileSync(path.join(root, 'src', file), 'utf8');
  if (source.includes('<emscripten')) faults.push(`src/${file} includes Emscripten, which only bindings/ may`);
  for (const [, header] of source.matchAll(/^#include "(.+\/.+)"/gm)) {
    const other = path.dirname(header);
    if (other !== folder && !(rowOf(other) >= 0 && rowOf(other) < rowOf(folder)))
      faults.push(`src/${file} includes ${header}, which is not above it`);
  }
}
if (faults.length > 0) stop([...new Set(faults)].join('\n'));
