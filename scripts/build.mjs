// Builds dist/: the four wasm modules with their glue, the JavaScript and the type declarations.
import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';

import { buildWasm } from './cmake.mjs';
import { installDependencies, root, run, TO_STDERR } from './commands.mjs';
import { orderFunctions } from './function-order.mjs';
import { wasmOptimizer } from './toolchain.mjs';

installDependencies();
const esbuild = await import('esbuild');

/** @type {Record<string, string>} */
const modules = {};
for (const threads of [false, true]) {
  const folder = path.join(buildWasm(threads), 'bindings');
  for (const simd of ['simd', 'relaxed']) {
    const name = threads ? `${simd}-threads` : simd;
    modules[name] = path.join(folder, name);
  }
}

const dist = path.join(root, 'dist');
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const wasmOpt = wasmOptimizer();
for (const [name, built] of Object.entries(modules))
  orderFunctions(wasmOpt, `${built}.wasm`, path.join(dist, `${name}.wasm`));

/** @type {import('esbuild').BuildOptions} */
const common = {
  absWorkingDir: root,
  outdir: dist,
  format: 'esm',
  target: 'es2022',
  minify: true,
  logLevel: 'warning',
};
await esbuild.build({
  ...common,
  entryPoints: Object.values(modules).map((built) => ({ in: `${built}.js`, out: `${path.basename(built)}.glue` })),
});

// The entries of a host share chunks, so that a realm has one engine whichever it imports.
for (const host of /** @type {const} */ (['browser', 'node'])) {
  await esbuild.build({
    ...common,
    platform: host,
    minify: host === 'browser',
    bundle: true,
    splitting: true,
    chunkNames: `${host}-[hash]`,
    alias: { '#host': `./npm/hosts/${host}` },
    external: ['sharp', '*.glue.js'],
    entryPoints: {
      [host]: 'npm/index.ts',
      [`${host}-inspect`]: 'npm/inspect.ts',
      [`${host}-worker`]: 'npm/worker/main.ts',
      [`${host}-helper-worker`]: 'npm/engine/helper-main.ts',
    },
  });
}
run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'npm'], { stdio: TO_STDERR });
