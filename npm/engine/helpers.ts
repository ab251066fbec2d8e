// The threads that serve the engine's pool. They start when a session first wants them.
import { startHelperWorker } from '#host/helper.js';

import type { WorkerHandle } from '../hosts/host.js';
import type { Engine } from './engine.js';

/** As ThreadPool::kMaxThreads. */
export const MAX_THREADS = 32;
const STACK_BYTES = 64 * 1024;

export interface HelperStart {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** The names of three exports, which the linker has shortened. */
  setStack: string;
  serve: string;
  reportCrash: string;
  stackTop: number;
  thread: number;
}

export class Helpers {
  readonly #workers: WorkerHandle[] = [];
  readonly #started: Promise<boolean>[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly module: WebAssembly.Module,
    private readonly memory: WebAssembly.Memory,
    private readonly instance: WebAssembly.Instance,
  ) {}

  /** Gives how many of the first `count` helpers are serving. The pool works without the others. */
  async start(count: number): Promise<number> {
    while (this.#started.length < count)
      this.#started.push(this.#startOne(this.#started.length + 1).catch(() => false));
    return (await Promise.all(this.#started.slice(0, count))).filter(Boolean).length;
  }

  stop(): void {
    for (const worker of this.#workers) worker.terminate();
  }

  #startOne(thread: number): Promise<boolean> {
    const { engine, module, memory, instance } = this;
    const nameOf = (value: unknown): string =>
      Object.keys(instance.exports).find((name) => instance.exports[name] === value) ?? '';
    return new Promise((resolve) => {
      const stackTop = engine.call(() => new engine.native.Buffer().reserve(STACK_BYTES)) + STACK_BYTES;
      const worker = startHelperWorker({
        message: () => {
          worker.keepAlive(false);
          resolve(true);
        },
        error: () => resolve(false),
      });
      this.#workers.push(worker);
      const [setStack, serve, reportCrash] = [
        nameOf(engine.native.__emscripten_stack_restore),
        nameOf(engine.native._ocellus_serve),
        nameOf(engine.native._ocellus_report_crash),
      ];
      worker.post({ module, memory, setStack, serve, reportCrash, stackTop, thread } satisfies HelperStart);
    });
  }
}
