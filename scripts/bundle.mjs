// Bundles npm/ for browsers and for Node. No file imports another as it starts, since each round of
// requests delays the first result.
import path from 'node:path';

import { build } from 'esbuild';

import { root } from './commands.mjs';

const ENTRIES = {
  '': 'bundle',
  '-inspect': 'inspect-entry',
  '-worker': 'worker/main',
  '-helper-worker': 'engine/helper-main',
};

/** @type {import('esbuild').BuildOptions} */
export const COMMON = {
  absWorkingDir: root,
  outdir: path.join(root, 'dist'),
  format: 'esm',
  target: 'es2022',
  minify: true,
  logLevel: 'warning',
};

/** @param {'browser' | 'node'} host */
export function bundle(host) {
  return build({
    ...COMMON,
    platform: host,
    minify: host === 'browser',
    bundle: true,
    alias: { '#host': `./npm/hosts/${host}` },
    external: ['sharp', '*.glue.js'],
    entryPoints: Object.entries(ENTRIES).map(([suffix, name]) => ({ in: `npm/${name}.ts`, out: host + suffix })),
    plugins: [
      {
        name: 'share the bundle',
        setup: ({ onResolve }) =>
          onResolve({ filter: /\/bundle\.js$/ }, () => ({ path: `./${host}.js`, external: true })),
      },
    ],
  });
}
