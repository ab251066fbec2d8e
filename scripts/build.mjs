// Builds dist/: the four wasm modules with their glue, the JavaScript and the type declarations.
import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';

import { buildWasm } from './cmake.mjs';
import { installDependencies, root, run, TO_STDERR } from './commands.mjs';
import { orderFunctions } from './function-order.mjs';
import { wasmOptimizer } from './toolchain.mjs';

installDependencies();
const esbuild = await import('esbuild');
const { bundle, COMMON } = await import('./bundle.mjs');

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

await esbuild.build({
  ...COMMON,
  entryPoints: Object.values(modules).map((built) => ({ in: `${built}.js`, out: `${path.basename(built)}.glue` })),
});

await Promise.all([bundle('browser'), bundle('node')]);
run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'npm'], { stdio: TO_STDERR });
