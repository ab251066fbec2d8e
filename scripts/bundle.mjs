// Bundles npm/ for browsers and for Node. The page's and the workers' files import nothing as they start, since each round of
// requests delays the first result.
import path from 'node:path';

import { build } from 'esbuild';

import { root } from './commands.mjs';

const ENTRIES = {
  '': 'bundle',
  '-inspect': 'inspect-entry',
  '-ort': 'ort/index',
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
    external: ['sharp', 'webgpu', 'onnxruntime-common'],
    entryPoints: [
      ...Object.entries(ENTRIES).map(([suffix, name]) => ({ in: `npm/${name}.ts`, out: host + suffix })),
      ...(host === 'node' ? [{ in: 'npm/cli/main.ts', out: 'cli' }] : []),
    ],
    plugins: [
      {
        name: 'files of dist/',
        setup({ onResolve }) {
          onResolve({ filter: /\/bundle\.js$/ }, () => ({ path: `./${host}.js`, external: true }));
          // A page fetches only its own. For Node, bundlers copy a worker's file without what it imports.
          onResolve({ filter: /\.glue\.js$/ }, ({ path: name }) =>
            host === 'browser' ? { external: true } : { path: path.join(root, 'dist', name) },
          );
        },
      },
    ],
  });
}
