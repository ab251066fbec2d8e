import { classOf } from './checks.js';

/**
 * Keeps a session's calls in order when one of them must first wait for its image, which may take
 * a decoder or the GPU. While none waits, calls go ahead at once.
 */
export class CallOrder {
  #last: Promise<unknown> | undefined;

  get blocked(): boolean {
    return this.#last !== undefined;
  }

  /** Calls `start` once `ready` has settled and all earlier calls have started. */
  after<Ready, Result>(
    ready: Ready | Promise<Ready>,
    start: (ready: Ready) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    if (!this.#last && classOf(ready) !== 'Promise') return start(ready as Ready);
    return new Promise((resolve, reject) => {
      // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- the reason is the caller's own.
      const abort = (): void => reject(signal?.reason);
      signal?.addEventListener('abort', abort);
      const started = Promise.allSettled([this.#last, ready])
        .then(async () => {
          const value = await ready;
          signal?.throwIfAborted();
          resolve(start(value));
        })
        .catch(reject)
        .finally(() => {
          signal?.removeEventListener('abort', abort);
          if (this.#last === started) this.#last = undefined;
        });
      this.#last = started;
    });
  }
}
