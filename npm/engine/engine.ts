// The one wasm instance of this realm, which all its sessions share.
import { v8Version } from '#host/io.js';

import { messageOf, OcellusError } from '../errors.js';
import { loadGlue, type Build } from './builds.js';
import { compileBuild, compileEngine, type CompiledEngine } from './compile.js';
import { Helpers } from './helpers.js';
import type { NativeModule, NativeObject } from './native.js';

/** As bindings/CMakeLists.txt links it, in pages of 64 KiB. */
const INITIAL_PAGES = 32;
/** Shared memory reserves its maximum at once, and phones refuse a large one. */
const MAXIMUM_PAGES = [65536, 16384, 4096];

/** The oldest V8 in which the tall GEMM tile was seen to stay in registers. In 12.4, Node 22's, it does not. */
const TALL_TILES_FROM_V8 = 13.6;

function reserveMemory(shared: boolean): WebAssembly.Memory | undefined {
  for (const maximum of MAXIMUM_PAGES) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch {
      continue;
    }
  }
  return undefined;
}

let current: Promise<Engine> | undefined;
let running: Engine | undefined;

export class Engine {
  readonly build: Build;
  readonly helpers: Helpers;
  /** After a trap the memory cannot be trusted: all calls fail, and the next load gets a new engine. */
  crashed = false;
  #error: OcellusError | undefined;

  constructor(
    compiled: CompiledEngine,
    readonly native: NativeModule,
    private readonly memory: WebAssembly.Memory,
    instance: WebAssembly.Instance,
  ) {
    this.build = compiled.build;
    this.helpers = new Helpers(this, compiled.module, memory, instance);
    if (v8Version() >= TALL_TILES_FROM_V8) native.useTallTiles();
    native.setErrorHandler((code, message) => {
      this.#error = new OcellusError(code, message);
    });
  }

  /** Views of it are good until the next call into the engine, which may grow it. */
  get heap(): ArrayBufferLike {
    return this.memory.buffer;
  }

  /** Makes one call into the engine, and throws the error that it reports. */
  call<Result>(body: () => Result): Result {
    if (this.crashed) throw new OcellusError('DISPOSED', 'the engine crashed earlier; load the model again');
    let result: Result;
    try {
      result = body();
    } catch (cause) {
      this.crashed = true;
      current = running = undefined;
      this.helpers.stop();
      throw new OcellusError(
        'DISPOSED',
        `the engine crashed (${messageOf(cause)}), which is a bug in Ocellus; load the model again`,
        { cause },
      );
    }
    const error = this.#error;
    this.#error = undefined;
    if (error) throw error;
    return result;
  }

  free(object: NativeObject): void {
    if (!this.crashed) this.call(() => object.delete());
  }
}

async function instantiate(given?: CompiledEngine): Promise<Engine> {
  const glueLoading = loadGlue(given?.build);
  const compiled = given ?? (await compileEngine());
  const memory = reserveMemory(compiled.build.threads);
  if (!memory) {
    if (compiled.build.threads) return instantiate(await compileBuild({ ...compiled.build, threads: false }));
    throw new OcellusError('OUT_OF_MEMORY', 'no memory could be reserved for the engine');
  }
  try {
    const glue = await glueLoading;
    return await new Promise<Engine>((resolve, reject) => {
      let instance: WebAssembly.Instance;
      const instantiateWasm = (imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void => {
        WebAssembly.instantiate(compiled.module, imports)
          .then((made) => done((instance = made)))
          .catch(reject);
      };
      glue
        .default({ wasmMemory: memory, instantiateWasm })
        .then((native) => resolve((running = new Engine(compiled, native, memory, instance))))
        .catch(reject);
    });
  } catch (cause) {
    throw new OcellusError('LOAD_FAILED', `could not start the engine: ${messageOf(cause)}`, { cause });
  }
}

/** For callers that can spare a copy of their inputs by doing their work before they return. */
export function runningEngine(): Engine | undefined {
  return running;
}

/** A worker passes the module that its page compiled. */
export function getEngine(compiled?: CompiledEngine): Promise<Engine> {
  return (current ??= instantiate(compiled).catch((error: unknown) => {
    current = undefined;
    throw error;
  }));
}
