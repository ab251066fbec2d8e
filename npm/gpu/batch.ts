// One batch on a device. All is made beforehand, so that a run only uploads, encodes, submits and maps.
import type { Device } from './device.js';
import type { BatchRecord, BufferRecord, Route, TransferRecord } from './records.js';
import { COPY_DST, COPY_SRC, MAP_READ, MAP_WRITE, UNIFORM } from './usage.js';
import { writeBuffer } from './write.js';

/** The default alignment of uniform bindings. */
const UNIFORM_ALIGNMENT = 256;
/** Above this much for one submit, Dawn's `writeBuffer` is ten times as slow as a kept staging buffer. */
export const MAX_WRITTEN_BYTES = 4 << 20;

interface Transfer extends Omit<TransferRecord, 'buffer'> {
  buffer: GPUBuffer;
}

/** Work on the device's side of a transfer. */
export interface Detour extends Pick<Route, 'transfer' | 'replacesTransfer'> {
  encode: (encoder: GPUCommandEncoder, buffer: GPUBuffer) => void;
}

export interface Detours {
  uploads: Detour[];
  readbacks: Detour[];
}

const NO_DETOURS: Detours = { uploads: [], readbacks: [] };

interface Dispatch {
  pipeline?: GPUComputePipeline;
  bindGroup: GPUBindGroup;
  grid: [number, number];
}

const totalOf = (transfers: Transfer[]): number => transfers.reduce((sum, { bytes }) => sum + bytes, 0);

/** Encodes the detours, and gives the transfers that are still needed. */
function takeDetours(encoder: GPUCommandEncoder, transfers: Transfer[], detours: Detour[]): Transfer[] {
  for (const { transfer, encode } of detours) encode(encoder, (transfers[transfer] as Transfer).buffer);
  return transfers.filter(
    (_, i) => !detours.some(({ transfer, replacesTransfer }) => replacesTransfer && transfer === i),
  );
}

/** Transfers follow each other in the buffer through which all of one direction go. */
function forEachPacked(transfers: Transfer[], visit: (transfer: Transfer, offset: number) => void): void {
  let offset = 0;
  for (const transfer of transfers) {
    visit(transfer, offset);
    offset += transfer.bytes;
  }
}

export class Batch {
  /** It can be submitted once this has resolved. */
  readonly compiled: Promise<unknown>;
  readonly #gpu: GPUDevice;
  readonly #uploads: Transfer[];
  readonly #readbacks: Transfer[];
  readonly #dispatches: Dispatch[];
  readonly #uniforms: GPUBuffer;
  #inbound: GPUBuffer | undefined;
  /** One, unless the readbacks together are more than a buffer may hold. */
  readonly #outbound: { buffer: GPUBuffer; transfers: Transfer[]; awaited: Transfer[] }[];

  constructor(device: Device, record: BatchRecord, bufferOf: (record: BufferRecord) => GPUBuffer) {
    const gpu = (this.#gpu = device.gpu);
    const transfersOf = (records: TransferRecord[]): Transfer[] =>
      records.map((transfer) => ({ ...transfer, buffer: bufferOf(transfer.buffer) }));
    this.#uploads = transfersOf(record.uploads);
    this.#readbacks = transfersOf(record.readbacks);
    const fitInOne = totalOf(this.#readbacks) <= gpu.limits.maxBufferSize;
    this.#outbound = (fitInOne ? [this.#readbacks] : this.#readbacks.map((transfer) => [transfer])).map(
      (transfers) => ({
        buffer: gpu.createBuffer({ size: Math.max(totalOf(transfers), 4), usage: MAP_READ | COPY_DST }),
        transfers,
        awaited: [],
      }),
    );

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
  submit(heap: ArrayBufferLike, detours = NO_DETOURS, timestamps?: GPUQuerySet): Promise<unknown> {
    // A run that was aborted has not collected its results.
    for (const { buffer } of this.#outbound) buffer.unmap();
    const encoder = this.#gpu.createCommandEncoder();
    const staging = this.#upload(encoder, heap, takeDetours(encoder, this.#uploads, detours.uploads));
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
    const needed = takeDetours(encoder, this.#readbacks, detours.readbacks);
    for (const outbound of this.#outbound) {
      outbound.awaited = outbound.transfers.filter((transfer) => needed.includes(transfer));
      forEachPacked(outbound.awaited, ({ buffer, bytes }, offset) =>
        encoder.copyBufferToBuffer(buffer, 0, outbound.buffer, offset, bytes),
      );
    }
    this.#gpu.queue.submit([encoder.finish()]);
    const done = needed.length > 0 ? undefined : this.#gpu.queue.onSubmittedWorkDone();
    // One with nothing in it is mapped too, since that tells when the device is lost.
    const mapped = this.#outbound.map(({ buffer, awaited }) =>
      buffer.mapAsync(MAP_READ, 0, Math.max(totalOf(awaited), 4)),
    );
    return Promise.all([Promise.all(mapped), staging?.mapAsync(MAP_WRITE), done]);
  }

  collect(heap: ArrayBufferLike): void {
    for (const { buffer, awaited } of this.#outbound) {
      const mapped = buffer.getMappedRange(0, totalOf(awaited));
      forEachPacked(awaited, ({ address, bytes }, offset) =>
        new Uint8Array(heap, address, bytes).set(new Uint8Array(mapped, offset, bytes)),
      );
      buffer.unmap();
    }
  }

  destroy(): void {
    for (const buffer of [this.#uniforms, this.#inbound, ...this.#outbound.map((each) => each.buffer)])
      buffer?.destroy();
  }

  /** Gives the staging buffer, if it used one. */
  #upload(encoder: GPUCommandEncoder, heap: ArrayBufferLike, uploads: Transfer[]): GPUBuffer | undefined {
    const size = totalOf(this.#uploads);
    const staging =
      totalOf(uploads) > MAX_WRITTEN_BYTES && size <= this.#gpu.limits.maxBufferSize
        ? (this.#inbound ??= this.#gpu.createBuffer({ size, usage: MAP_WRITE | COPY_SRC, mappedAtCreation: true }))
        : undefined;
    const mapped = staging && new Uint8Array(staging.getMappedRange());
    forEachPacked(uploads, ({ buffer, address, bytes }, offset) => {
      const data = new Uint8Array(heap as ArrayBuffer, address, bytes);
      if (staging && mapped) {
        mapped.set(data, offset);
        encoder.copyBufferToBuffer(staging, offset, buffer, 0, bytes);
      } else {
        writeBuffer(this.#gpu, buffer, 0, data);
      }
    });
    staging?.unmap();
    return staging;
  }
}
