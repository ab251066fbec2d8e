// Decides what follows when a session's GPU fails.
import type { OcellusError } from '../errors.js';
import { awaited, type Job } from '../job-queue.js';
import type { Listener } from '../runner.js';
import { emit } from '../telemetry.js';
import type { Exchange } from './exchange.js';
import type { Executor } from './executor.js';

/** A GPU that fails this often in a row is given up. */
const MAX_FAILURES = 2;

export class GpuWatch {
  /** Nothing once the session has left the GPU. */
  active: Executor | undefined;
  /** Since the last batch that was carried out. */
  #failures = 0;

  /** `executor` outlasts a move to the CPU, for the caller's buffers. */
  constructor(
    readonly executor: Executor,
    private readonly moveToCpu: () => void,
    private readonly listener: Listener | undefined,
  ) {
    this.active = executor;
  }

  get needsCare(): boolean {
    return this.active !== undefined && (this.active.isLost || this.#failures >= MAX_FAILURES);
  }

  /** Replaces a lost device. If that cannot be done, or the GPU keeps failing, the session leaves it. */
  *care(): Job<void> {
    if (!this.needsCare) return;
    if (this.#failures === 0) this.#report('device-lost');
    if (this.#failures >= MAX_FAILURES) return this.leave();
    try {
      yield* awaited(this.executor.reconnect());
    } catch {
      this.leave();
    }
  }

  leave(): void {
    this.executor.release();
    this.active = undefined;
    this.moveToCpu();
    this.#report('moved-to-cpu');
  }

  *runBatch(id: number, exchange?: Exchange): Job<void> {
    yield* this.counting(this.executor.run(id, exchange));
    this.#failures = 0;
  }

  /** Does the work, and counts a failure that is not the caller's. */
  *counting(work: Job<void>): Job<void> {
    try {
      yield* work;
    } catch (error) {
      if ((error as OcellusError).code === 'INVALID_INPUT') throw error;
      this.#failures++;
      this.#report(this.active?.isLost ? 'device-lost' : 'error');
      throw error;
    }
  }

  #report(name: string): void {
    if (this.listener) emit([{ kind: 'status', source: 'webgpu', name, code: 1 }], this.listener);
  }
}
