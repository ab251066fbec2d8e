// LiteRT.js ships its Emscripten glue as CommonJS, in a package that Node takes for ES modules. This file runs that
// glue as CommonJS. It is also the script with which LiteRT.js's threads start.
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { compileFunction } = require('node:vm');
const { isMainThread } = require('node:worker_threads');

const wasmFolder = path.join(__dirname, '../node_modules/@litertjs/core/wasm');

/**
 * @param {string} filename
 * @returns {unknown} The module factory.
 */
function runGlue(filename) {
  const source = `${readFileSync(filename, 'utf8')}\nreturn ModuleFactory;`;
  const glue = compileFunction(source, ['require', '__filename', '__dirname'], { filename });
  return glue(require, filename, path.dirname(filename));
}

if (!isMainThread) runGlue(path.join(wasmFolder, 'litert_wasm_threaded_internal.js'));

module.exports = { runGlue, threadScript: __filename, wasmFolder };
