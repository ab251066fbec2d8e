/** A job yields wherever it is willing to let the event loop turn, and yields a promise to wait for it. */
export type Job<Result> = Generator<Promise<unknown> | undefined, Result, void>;

interface Entry {
  job: Job<unknown>;
  resolve: (result: unknown) => void;
  reject: (reason: unknown) => void;
}

type Defer = (callback: () => void) => unknown;

/** Runs jobs one after the other. */
export class JobQueue {
  readonly #entries: Entry[] = [];
  #scheduled = false;
  /** For what a job yielded. The next job waits for it too, if that one was aborted. */
  #waiting = false;

  get idle(): boolean {
    return this.#entries.length === 0 && !this.#waiting;
  }

  /** A queue that an abort has just emptied is idle, but still has a turn to come. */
  get canStart(): boolean {
    return this.idle && !this.#scheduled;
  }

  /** The job starts after the caller's own code has finished, so that it can still be aborted. */
  add<Result>(job: Job<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#add(job, signal, queueMicrotask);
  }

  /** If `canStart`, the job runs up to its first yield before this returns. */
  start<Result>(job: Job<Result>): Promise<Result> {
    return this.#add(job, undefined, (callback) => callback());
  }

  #add<Result>(job: Job<Result>, signal: AbortSignal | undefined, defer: Defer): Promise<Result> {
    const abort = (): void => {
      const position = this.#entries.findIndex((entry) => entry.job === job);
      if (position < 0) return;
      this.#entries.splice(position, 1)[0]?.reject(signal?.reason);
      job.return(undefined as Result);
    };
    const result = new Promise<unknown>((resolve, reject) => this.#entries.push({ job, resolve, reject }));
    this.#schedule(defer);
    if (!signal) return result as Promise<Result>;
    signal.addEventListener('abort', abort);
    return (result as Promise<Result>).finally(() => signal.removeEventListener('abort', abort));
  }

  /** Finishes all jobs now. None may wait for a promise. */
  drain(): void {
    while (!this.idle) this.#step();
  }

  #schedule(defer: Defer): void {
    if (this.#scheduled || this.#waiting || this.idle) return;
    this.#scheduled = true;
    defer(() => {
      this.#scheduled = false;
      const next = this.#step();
      if (!next.value) return this.#schedule(next.done ? queueMicrotask : setTimeout);
      this.#waiting = true;
      void next.value.then(() => {
        this.#waiting = false;
        this.#schedule((callback) => callback());
      });
    });
  }

  /** Moves the first job on. */
  #step(): { done?: boolean; value?: Promise<unknown> } {
    const entry = this.#entries[0];
    try {
      const next = entry?.job.next();
      if (next && !next.done) return next;
      entry?.resolve(next?.value);
    } catch (error) {
      entry?.reject(error);
    }
    this.#entries.shift();
    return { done: true };
  }
}

/** `await`, for a job. */
export function* awaited<Result>(promise: Promise<Result>): Job<Result> {
  let outcome: PromiseSettledResult<Result> | undefined;
  yield Promise.allSettled([promise]).then(([settled]) => (outcome = settled));
  if (outcome?.status !== 'fulfilled') throw outcome?.reason;
  return outcome.value;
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
