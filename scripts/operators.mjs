// `npm run operators` rewrites docs/operators.md from the importers' tables. With --check it only
// fails if that page is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { root, stop } from './commands.mjs';

const { supportedOperators } = await import('ocellus/inspect');
const { onnx, tflite, mnn } = await supportedOperators();

const domainOf = (/** @type {string} */ name) => name.slice(0, Math.max(name.lastIndexOf('.'), 0));
const isBuiltin = (/** @type {string} */ name) => name === name.toUpperCase();
/** @type {[string, string, string[]][]} */
const rows = [
  ...[...new Set(onnx.map(domainOf))].map((domain) => {
    const names = onnx.filter((name) => domainOf(name) === domain).map((name) => name.replace(/.*\./, ''));
    return /** @type {[string, string, string[]]} */ (['.onnx', domain || 'Standard', names]);
  }),
  ['.tflite', 'Builtin', tflite.filter(isBuiltin)],
  ['.tflite', 'Custom', tflite.filter((name) => !isBuiltin(name))],
  ['.mnn', 'All', mnn],
];

const page = `# Operators

\`npm run operators\` writes this page from the importers' tables, and \`supportedOperators()\` of \`ocellus/inspect\` gives
the same lists. [models.md](models.md) has the types, the limits and the differences from each format's own runtime.

| Format | Set | Count | Operators |
|---|---|---|---|
${rows.map(([format, set, names]) => `| ${format} | ${set} | ${names.length} | ${names.join(', ')} |`).join('\n')}
`;

const file = path.join(root, 'docs/operators.md');
if (!process.argv.includes('--check')) writeFileSync(file, page);
else if (readFileSync(file, 'utf8') !== page) stop('docs/operators.md is out of date: run `npm run operators`.');
