// The process that node.mjs starts.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

import { runJob } from '../job.mjs';
import liteRtScript from './litert-script.cjs';

/** What LiteRT.js prints whenever it starts or loads a model. */
const ROUTINE_MESSAGE = /^(INFO:|WARNING: \[npu_registry|Failed to create default WebGPU device)/;

const { job, folders } = JSON.parse(process.argv[2]);

/** @param {unknown[]} parts */
function warnUnlessRoutine(...parts) {
  if (!ROUTINE_MESSAGE.test(String(parts[0]))) console.error(...parts);
}
console.warn = warnUnlessRoutine;

if (job.backend === 'webgpu') {
  // All three engines look for a GPU where a page has it.
  const { create, globals } = await import('webgpu');
  Object.assign(globalThis, globals, 'navigator' in globalThis ? {} : { navigator: {} });
  Object.assign(navigator, { gpu: create([]) });
}

/** @type {import('../types.js').Host} */
const host = {
  async read(file) {
    const bytes = await readFile(path.join(folders[file.folder], file.path));
    return file.path.endsWith('.gz') ? gunzipSync(bytes) : bytes;
  },
  importOcellus: (suffix = '') => import(new URL(`../../dist/node${suffix}.js`, import.meta.url).href),
  importOpenCv: () => createRequire(import.meta.url)('@techstark/opencv-js'),
  prepareLiteRt() {
    // LiteRT.js expects a page or a web worker, so look like the latter.
    Object.assign(globalThis, {
      self: globalThis,
      importScripts(/** @type {string} */ file) {
        Object.assign(globalThis, { ModuleFactory: liteRtScript.runGlue(file) });
        // Other engines must not take this for a worker.
        Reflect.deleteProperty(globalThis, 'importScripts');
      },
      Module: { mainScriptUrlOrBlob: liteRtScript.threadScript, printErr: warnUnlessRoutine },
    });
    return liteRtScript.wasmFolder;
  },
  progress: (message) => console.error(`  ${message}`),
};

// The peers' threads would keep the process alive.
process.send?.(await runJob(host, job), () => process.exit());
