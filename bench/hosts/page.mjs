// The script of the page that chromium.mjs opens.
import { runJob } from '../job.mjs';

const LITERT_WASM = '/bench/node_modules/@litertjs/core/wasm/';
const OPENCV = '/bench/node_modules/@techstark/opencv-js/dist/opencv.js';

/** @type {import('../types.js').Host} */
const host = {
  async read(file) {
    const response = await fetch(`/models/${file.folder}/${file.path}`);
    if (!response.ok) throw new Error(`${file.path} could not be fetched: status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  },
  importOcellus: (suffix = '') => import(new URL(`../../dist/browser${suffix}.js`, import.meta.url).href),
  async importOpenCv() {
    // It is a classic script. It sets a global, which is a promise of the library.
    await new Promise((onload, onerror) => {
      document.body.append(Object.assign(document.createElement('script'), { src: OPENCV, onload, onerror }));
    });
    return Reflect.get(globalThis, 'cv');
  },
  prepareLiteRt() {
    // Its threaded build does not start without these.
    const Module = {
      locateFile: (/** @type {string} */ file) => LITERT_WASM + file,
      mainScriptUrlOrBlob: `${LITERT_WASM}litert_wasm_threaded_internal.js`,
    };
    Object.assign(globalThis, { Module });
    return LITERT_WASM;
  },
  progress: (message) => Reflect.get(globalThis, 'reportProgress')(message),
};

/** @param {import('../types.js').Job} job */
export function runInPage(job) {
  return runJob(host, job);
}
