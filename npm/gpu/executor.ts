// Carries out the batches of one session, and keeps the device's objects in step with its plans.
import type { Engine } from '../engine/engine.js';
import type { NativeBinding, NativeSession } from '../engine/native.js';
import { OcellusError } from '../errors.js';
import { awaited, type Job } from '../job-queue.js';
import type { GpuAccess } from './access.js';
import { Batch } from './batch.js';
import { CallerBuffers } from './caller-buffers.js';
import { deviceOf, type Device } from './device.js';
import { Exchange, type Traffic } from './exchange.js';
import { Pictures } from './pictures.js';
import type { BufferRecord } from './records.js';
import { Spares } from './spares.js';
import { timeDispatches } from './timer.js';
import { COPY_DST, COPY_SRC, STORAGE } from './usage.js';
import { writeBuffer } from './write.js';

export class Executor {
  /** While it is an array, each batch adds the milliseconds of its dispatches. */
  timings: number[][] | undefined;
  pictures: Pictures;
  /** Present on the caller's device, which is never replaced. */
  readonly callerBuffers: CallerBuffers | undefined;
  #spares: Spares;
  readonly #batches = new Map<number, { batch: Batch; buffers: Set<number> }>();
  readonly #buffers = new Map<number, GPUBuffer>();

  private constructor(
    private readonly engine: Engine,
    private readonly native: NativeSession,
    private readonly source: GpuAccess['source'],
    private device: Device,
  ) {
    this.pictures = new Pictures(engine, device);
    this.#spares = new Spares(device.gpu);
    this.callerBuffers = source === device.gpu ? new CallerBuffers(device, this.#spares) : undefined;
  }

  /** The plan that the session has already is ready to run by the time that this resolves. */
  static async start(engine: Engine, native: NativeSession, source: GpuAccess['source']): Promise<Executor> {
    const executor = new Executor(engine, native, source, await deviceOf(source));
    await executor.#catchUp();
    return executor;
  }

  get isLost(): boolean {
    return this.device.loss !== undefined;
  }

  /** Takes a new device, or rejects if there is none to be had. */
  async reconnect(): Promise<void> {
    this.release();
    this.device = await deviceOf(this.source);
    this.pictures = new Pictures(this.engine, this.device);
    this.#spares = new Spares(this.device.gpu);
  }

  /** It also serves a session that has moved to the CPU. */
  exchange(binding: NativeBinding, traffic: Traffic, isOnGpu: boolean): Exchange {
    return new Exchange(this.engine, isOnGpu ? this.native : undefined, this.device, this.#spares, binding, traffic);
  }

  *run(id: number, exchange?: Exchange): Job<void> {
    if (!this.#batches.has(id)) yield* awaited(this.#catchUp());
    const batch = this.#batches.get(id)?.batch as Batch;
    const submit = (timestamps?: GPUQuerySet): Promise<unknown> =>
      batch.submit(this.engine.heap, exchange?.detoursOf(id), timestamps);
    const { timings } = this;
    const timed = async (): Promise<unknown> =>
      timings?.push(await timeDispatches(this.device.gpu, batch.dispatchCount, submit));
    yield* awaited(this.#checked(timings ? timed : submit, exchange));
    batch.collect(this.engine.heap);
  }

  release(): void {
    this.#keepOnly([]);
    this.pictures.release();
  }

  dispose(): void {
    this.release();
    this.#spares.close();
  }

  /** After a failure that is not the caller's, nothing on the device is trusted: the next run makes it all again. */
  async #checked(work: () => Promise<unknown>, exchange?: Exchange): Promise<void> {
    try {
      await (exchange ?? this.device).checked(work);
    } catch (error) {
      if (!(error instanceof OcellusError && error.code === 'INVALID_INPUT')) this.release();
      throw error;
    }
  }

  /** Makes the batches that the engine has planned since the last call, and drops those that it has. */
  #catchUp(): Promise<void> {
    return this.#checked(() => {
      const live = this.engine.call(() => this.native.liveBatches());
      const scratch = this.engine.call(() => new this.engine.native.Buffer());
      const contentsOf = ({ id, bytes }: BufferRecord): Uint8Array<ArrayBuffer> => {
        const address = this.engine.call(() => this.native.fillBuffer(id, scratch));
        return new Uint8Array(this.engine.heap as ArrayBuffer, address, bytes);
      };
      try {
        return Promise.all(live.filter((id) => !this.#batches.has(id)).map((id) => this.#add(id, contentsOf)));
      } finally {
        this.engine.free(scratch);
        this.#keepOnly(live);
      }
    });
  }

  #add(id: number, contentsOf: (record: BufferRecord) => Uint8Array<ArrayBuffer>): Promise<unknown> {
    const { gpu } = this.device;
    const buffers = new Set<number>();
    const bufferOf = (record: BufferRecord): GPUBuffer => {
      buffers.add(record.id);
      let buffer = this.#buffers.get(record.id);
      if (buffer) return buffer;
      buffer = gpu.createBuffer({ size: record.bytes, usage: STORAGE | COPY_DST | COPY_SRC });
      this.#buffers.set(record.id, buffer);
      if (record.isConstant) writeBuffer(gpu, buffer, 0, contentsOf(record));
      return buffer;
    };
    const batch = new Batch(
      this.device,
      this.engine.call(() => this.native.batch(id)),
      bufferOf,
    );
    this.#batches.set(id, { batch, buffers });
    return batch.compiled;
  }

  #keepOnly(live: number[]): void {
    for (const [id, { batch }] of this.#batches) {
      if (live.includes(id)) continue;
      batch.destroy();
      this.#batches.delete(id);
    }
    const used = new Set([...this.#batches.values()].flatMap(({ buffers }) => [...buffers]));
    for (const [id, buffer] of this.#buffers) {
      if (used.has(id)) continue;
      buffer.destroy();
      this.#buffers.delete(id);
    }
  }
}
