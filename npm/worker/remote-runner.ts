// A model in the engine worker.
import type { CompiledEngine } from '../engine/compile.js';
import {
  capture,
  type Collect,
  type Listener,
  type MissingWeights,
  type ModelDescription,
  type ModelFiles,
  type Runner,
  type RunnerOptions,
  type RunRequest,
} from '../runner.js';
import type { ProfileStep } from '../types.js';
import type { WorkerClient } from './client.js';
import { transferablesOf, type RunReply } from './protocol.js';

export class RemoteRunner implements Runner {
  readonly takesDrawables = true;
  #spares: ArrayBuffer[] = [];

  private constructor(
    private readonly worker: WorkerClient,
    private readonly session: number,
    readonly description: ModelDescription,
  ) {}

  /** The bytes are transferred. */
  static async load(
    worker: WorkerClient,
    compiled: CompiledEngine,
    files: ModelFiles,
    options: RunnerOptions,
    listener?: Listener,
  ): Promise<RemoteRunner | MissingWeights> {
    const session = worker.newId();
    if (listener) worker.listeners.set(session, listener);
    try {
      const command = { type: 'load', compiled, files, options, telemetry: Boolean(listener) } as const;
      const transfer = [files.model.buffer, ...files.weights.map(([, bytes]) => bytes.buffer)];
      const result = await worker.send<ModelDescription | MissingWeights>(session, command, transfer);
      if (!('missing' in result)) return new RemoteRunner(worker, session, result);
      worker.listeners.delete(session);
      return result;
    } catch (error) {
      worker.listeners.delete(session);
      throw error;
    }
  }

  // Copies are transferred, since posting a view would clone all of its buffer, or share it.
  async run<Result>(given: RunRequest, collect: Collect<Result>, signal?: AbortSignal): Promise<Result> {
    const request = capture(given, this.#spares);
    const command = { type: 'run', request, abortable: Boolean(signal) } as const;
    const reply = await this.worker.send<RunReply>(this.session, command, transferablesOf(request), signal);
    this.#spares = reply.spares;
    return collect(reply);
  }

  profile(given: RunRequest): Promise<ProfileStep[]> {
    const request = capture(given);
    return this.worker.send(this.session, { type: 'profile', request }, transferablesOf(request));
  }

  reset(): Promise<void> {
    return this.worker.send(this.session, { type: 'reset' });
  }

  async dispose(): Promise<void> {
    if (!this.worker.failed) await this.worker.send(this.session, { type: 'dispose' });
    this.#spares = [];
    this.worker.listeners.delete(this.session);
  }
}
