/** A job yields wherever it is willing to let the event loop turn. */
export type Job<Result> = Generator<void, Result, void>;

interface Entry {
  job: Job<unknown>;
  resolve: (result: unknown) => void;
  reject: (reason: unknown) => void;
}

/** Runs jobs one after the other. */
export class JobQueue {
  readonly #entries: Entry[] = [];
  #scheduled = false;

  get idle(): boolean {
    return this.#entries.length === 0;
  }

  /** The job starts after the caller's own code has finished, so that it can still be aborted. */
  add<Result>(job: Job<Result>, signal?: AbortSignal): Promise<Result> {
    const abort = (): void => {
      const position = this.#entries.findIndex((entry) => entry.job === job);
      if (position < 0) return;
      this.#entries.splice(position, 1)[0]?.reject(signal?.reason);
      job.return(undefined as Result);
    };
    const result = new Promise<unknown>((resolve, reject) => this.#entries.push({ job, resolve, reject }));
    this.#schedule(queueMicrotask);
    if (!signal) return result as Promise<Result>;
    signal.addEventListener('abort', abort);
    return (result as Promise<Result>).finally(() => signal.removeEventListener('abort', abort));
  }

  /** Finishes all jobs now. */
  drain(): void {
    while (!this.idle) this.#step();
  }

  #schedule(defer: (callback: () => void) => unknown): void {
    if (this.#scheduled || this.idle) return;
    this.#scheduled = true;
    defer(() => {
      this.#scheduled = false;
      this.#schedule(this.#step() ? queueMicrotask : setTimeout);
    });
  }

  /** Whether the first job has ended. */
  #step(): boolean {
    const entry = this.#entries[0];
    try {
      const next = entry?.job.next();
      if (next && !next.done) return false;
      entry?.resolve(next?.value);
    } catch (error) {
      entry?.reject(error);
    }
    this.#entries.shift();
    return true;
  }
}

/** A job that never yields. */
// eslint-disable-next-line require-yield
export function* jobOf<Result>(work: () => Result): Job<Result> {
  return work();
}

/** Tells a long job when to yield. */
export class TimeSlices {
  yielded = false;
  #end: number;

  constructor(private readonly milliseconds: number) {
    this.#end = performance.now() + milliseconds;
  }

  get remaining(): number {
    return this.#end - performance.now();
  }

  *yieldIfDue(): Job<void> {
    if (this.remaining > 0) return;
    this.yielded = true;
    yield;
    this.#end = performance.now() + this.milliseconds;
  }
}
