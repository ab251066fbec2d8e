// One batch on a device. All is made beforehand, so that a run only uploads, encodes, submits and maps.
import type { Device } from './device.js';
import type { BatchRecord, BufferRecord, TransferRecord } from './records.js';
import { COPY_DST, COPY_SRC, MAP_READ, MAP_WRITE, UNIFORM } from './usage.js';

/** The default alignment of uniform bindings. */
const UNIFORM_ALIGNMENT = 256;
/** Above this much for one submit, Dawn's `writeBuffer` is ten times as slow as a kept staging buffer. */
const MAX_WRITTEN_BYTES = 4 << 20;

interface Transfer extends Omit<TransferRecord, 'buffer'> {
  buffer: GPUBuffer;
  /** In the buffer through which all transfers of one direction go. */
  offset: number;
}

interface Dispatch {
  pipeline?: GPUComputePipeline;
  bindGroup: GPUBindGroup;
  grid: [number, number];
}

const totalOf = (transfers: Transfer[]): number => transfers.reduce((sum, { bytes }) => sum + bytes, 0);

export class Batch {
  /** It can be submitted once this has resolved. */
  readonly compiled: Promise<unknown>;
  readonly #gpu: GPUDevice;
  readonly #uploads: Transfer[];
  readonly #readbacks: Transfer[];
  readonly #dispatches: Dispatch[];
  readonly #uniforms: GPUBuffer;
  readonly #inbound: GPUBuffer | undefined;
  readonly #outbound: GPUBuffer;

  constructor(device: Device, record: BatchRecord, bufferOf: (record: BufferRecord) => GPUBuffer) {
    const gpu = (this.#gpu = device.gpu);
    const transfersOf = (records: TransferRecord[]): Transfer[] => {
      let end = 0;
      return records.map(({ buffer, address, bytes }) => ({
        buffer: bufferOf(buffer),
        address,
        bytes,
        offset: (end += bytes) - bytes,
      }));
    };
    this.#uploads = transfersOf(record.uploads);
    this.#readbacks = transfersOf(record.readbacks);
    const size = totalOf(this.#uploads);
    if (size > MAX_WRITTEN_BYTES && size <= gpu.limits.maxBufferSize) {
      this.#inbound = gpu.createBuffer({ size, usage: MAP_WRITE | COPY_SRC, mappedAtCreation: true });
    }
    // It is mapped even with nothing in it, since that tells when the work is done, or that the device is lost.
    this.#outbound = gpu.createBuffer({ size: Math.max(totalOf(this.#readbacks), 4), usage: MAP_READ | COPY_DST });

    const longest = record.dispatches.reduce((most, { uniforms }) => Math.max(most, uniforms.length * 4), 1);
    const stride = Math.ceil(longest / UNIFORM_ALIGNMENT) * UNIFORM_ALIGNMENT;
    const numbers = new Int32Array((record.dispatches.length * stride) / 4);
    this.#uniforms = gpu.createBuffer({ size: numbers.byteLength, usage: UNIFORM | COPY_DST });
    this.#dispatches = record.dispatches.map((dispatch, i) => {
      numbers.set(dispatch.uniforms, (i * stride) / 4);
      const resources = [
        { buffer: this.#uniforms, offset: i * stride, size: stride },
        ...dispatch.bindings.map((binding) => ({ buffer: bufferOf(binding) })),
      ];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return { bindGroup: gpu.createBindGroup({ layout: device.layoutOf(dispatch), entries }), grid: dispatch.grid };
    });
    gpu.queue.writeBuffer(this.#uniforms, 0, numbers);
    this.compiled = Promise.all(
      record.dispatches.map(
        async (dispatch, i) => ((this.#dispatches[i] as Dispatch).pipeline = await device.pipelineOf(dispatch)),
      ),
    );
  }

  get dispatchCount(): number {
    return this.#dispatches.length;
  }

  /** Resolves once `collect` can be called. With `timestamps`, each dispatch writes two. */
  submit(heap: ArrayBufferLike, timestamps?: GPUQuerySet): Promise<unknown> {
    // A run that was aborted has not collected its results.
    this.#outbound.unmap();
    const encoder = this.#gpu.createCommandEncoder();
    this.#upload(encoder, heap);
    let pass: GPUComputePassEncoder | undefined;
    for (const [i, { pipeline, bindGroup, grid }] of this.#dispatches.entries()) {
      if (timestamps) pass?.end();
      if (timestamps || !pass) {
        const timestampWrites = timestamps && {
          querySet: timestamps,
          beginningOfPassWriteIndex: 2 * i,
          endOfPassWriteIndex: 2 * i + 1,
        };
        pass = encoder.beginComputePass(timestampWrites ? { timestampWrites } : {});
      }
      pass.setPipeline(pipeline as GPUComputePipeline);
      pass.setBindGroup(0, bindGroup);
      pass.dispatchWorkgroups(...grid);
    }
    pass?.end();
    for (const { buffer, offset, bytes } of this.#readbacks)
      encoder.copyBufferToBuffer(buffer, 0, this.#outbound, offset, bytes);
    this.#gpu.queue.submit([encoder.finish()]);
    const done = this.#readbacks.length > 0 ? undefined : this.#gpu.queue.onSubmittedWorkDone();
    return Promise.all([this.#outbound.mapAsync(MAP_READ), this.#inbound?.mapAsync(MAP_WRITE), done]);
  }

  collect(heap: ArrayBufferLike): void {
    const mapped = this.#outbound.getMappedRange();
    for (const { address, offset, bytes } of this.#readbacks)
      new Uint8Array(heap, address, bytes).set(new Uint8Array(mapped, offset, bytes));
    this.#outbound.unmap();
  }

  destroy(): void {
    for (const buffer of [this.#uniforms, this.#inbound, this.#outbound]) buffer?.destroy();
  }

  #upload(encoder: GPUCommandEncoder, heap: ArrayBufferLike): void {
    const staging = this.#inbound;
    const mapped = staging && new Uint8Array(staging.getMappedRange());
    for (const { buffer, address, offset, bytes } of this.#uploads) {
      const data = new Uint8Array(heap as ArrayBuffer, address, bytes);
      if (staging && mapped) {
        mapped.set(data, offset);
        encoder.copyBufferToBuffer(staging, offset, buffer, 0, bytes);
      } else {
        this.#gpu.queue.writeBuffer(buffer, 0, data);
      }
    }
    staging?.unmap();
  }
}
