// A helper thread: a second instance of the module on the same memory, with a stack of its own.
// It runs only kernels, which call no import, so it needs none of Emscripten's runtime.
import { connectToParent } from '#host/parent.js';

import type { HelperStart } from './helpers.js';

function unreachable(): never {
  throw new Error('a helper thread called an import');
}

const post = connectToParent((message) => {
  const { module, memory, setStack, serve, reportCrash, stackTop, thread } = message as HelperStart;
  const imports: WebAssembly.Imports = {};
  for (const entry of WebAssembly.Module.imports(module)) {
    (imports[entry.module] ??= {})[entry.name] = entry.kind === 'memory' ? memory : unreachable;
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  (exports[setStack] as (address: number) => void)(stackTop);
  post('ready');
  try {
    (exports[serve] as (thread: number) => void)(thread);
  } finally {
    (exports[reportCrash] as () => void)();
  }
});
