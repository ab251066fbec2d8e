// The page's end of its one engine worker.
import { startEngineWorker } from '#host/worker.js';

import { messageOf, OcellusError } from '../errors.js';
import type { WorkerHandle } from '../hosts/host.js';
import type { Listener } from '../runner.js';
import type { Command, Reply, Request } from './protocol.js';

interface Pending {
  resolve: (result: unknown) => void;
  reject: (reason: unknown) => void;
}

let current: WorkerClient | undefined;

function workerFailure(description: string): OcellusError {
  return new OcellusError(
    'LOAD_FAILED',
    `the worker failed (${description}); allow it to load, or pass { worker: false }`,
  );
}

export class WorkerClient {
  readonly listeners = new Map<number, Listener>();
  readonly #worker: WorkerHandle;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #failure: OcellusError | undefined;

  constructor() {
    this.#worker = startEngineWorker({
      message: (reply) => this.#receive(reply as Reply),
      error: (description) => this.#fail(description),
    });
    this.#worker.keepAlive(false);
  }

  get failed(): boolean {
    return this.#failure !== undefined;
  }

  newId(): number {
    return ++this.#lastId;
  }

  /** An abort rejects at once; the worker stops when it next looks. */
  async send<Result>(
    session: number,
    command: Command,
    transfer: Transferable[] = [],
    signal?: AbortSignal,
  ): Promise<Result> {
    if (this.#failure) throw this.#failure;
    const id = this.newId();
    const abort = (): void => {
      this.#take(id)?.reject(signal?.reason);
      this.#worker.post({ abort: id } satisfies Request);
    };
    this.#worker.post({ id, session, command } satisfies Request, transfer);
    this.#worker.keepAlive(true);
    signal?.addEventListener('abort', abort);
    try {
      return (await new Promise<unknown>((resolve, reject) => this.#pending.set(id, { resolve, reject }))) as Result;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  #take(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (this.#pending.size === 0) this.#worker.keepAlive(false);
    return pending;
  }

  #receive(reply: Reply): void {
    if ('event' in reply) this.listeners.get(reply.session)?.(reply.event);
    else if ('code' in reply) this.#take(reply.id)?.reject(new OcellusError(reply.code, reply.message));
    else this.#take(reply.id)?.resolve(reply.result);
  }

  #fail(description: string): void {
    this.#failure ??= workerFailure(description);
    for (const id of [...this.#pending.keys()]) this.#take(id)?.reject(this.#failure);
    this.#worker.terminate();
  }
}

/** After a failure, the next call starts a new worker. */
export function getWorker(): WorkerClient {
  try {
    if (!current || current.failed) current = new WorkerClient();
    return current;
  } catch (error) {
    throw workerFailure(messageOf(error));
  }
}
