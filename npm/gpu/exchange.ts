// One run's inputs that are made on the device, and its outputs that stay there. Each takes a detour
// within a batch's own submit or, where the CPU needs the tensor, goes through the engine's memory.
import type { Engine } from '../engine/engine.js';
import type { NativeBinding, NativeSession, NativeTensor } from '../engine/native.js';
import { awaited, type Job } from '../job-queue.js';
import type { MadeInput, RawTensor } from '../runner.js';
import { ARRAY_TYPES, copyInto, type TensorData } from '../tensor.js';
import type { Detour, Detours } from './batch.js';
import { deviceBytes, type BufferOutput } from './caller-buffers.js';
import type { Device } from './device.js';
import type { Route, Routes } from './records.js';
import type { Spares } from './spares.js';
import { COPY_DST, COPY_SRC, MAP_READ, STORAGE } from './usage.js';
import { writeBuffer } from './write.js';

export interface DeviceSource {
  /** If present, `encode` must wait for it. */
  readonly ready?: Promise<unknown>;
  /** Rejects if what was done ahead of `encode` has failed. */
  readonly checked?: Promise<unknown>;
  /** Puts the tensor at the start of a storage buffer. */
  encode(encoder: GPUCommandEncoder, target: GPUBuffer): void;
  /** After a failure: rejects if the caller's buffer was its cause. */
  blame?(): Promise<void>;
}

export interface Traffic {
  inputs: (RawTensor | MadeInput)[];
  buffers: (BufferOutput | undefined)[];
  /** The outputs of this many runs follow each other in the buffers. */
  runs: number;
  run: number;
}

const isNarrow = ({ dtype }: NativeTensor): boolean => ARRAY_TYPES[dtype].BYTES_PER_ELEMENT < 4;

function positionsOf<Item>(items: Item[], test: (item: Item) => unknown): number[] {
  return items.flatMap((item, i) => (test(item) ? [i] : []));
}

export class Exchange {
  /** By input. */
  readonly sources = new Map<number, DeviceSource>();
  readonly #routes: Routes;

  /** `native` is absent for a session that has moved to the CPU. */
  constructor(
    private readonly engine: Engine,
    native: NativeSession | undefined,
    private readonly device: Device,
    private readonly spares: Spares,
    private readonly binding: NativeBinding,
    private readonly traffic: Traffic,
  ) {
    const { inputs, buffers } = traffic;
    const offered = positionsOf(inputs, (input) => (input as MadeInput).onDevice);
    this.#routes = native
      ? engine.call(() => native.routeOnDevice(offered, positionsOf(buffers, Boolean)))
      : { inputs: [], outputs: [] };
    for (const { index, bytes } of this.#routes.outputs) buffers[index]?.checkSize(traffic.runs * bytes);
    if (binding.outputs) this.#checkSizes(binding.outputs);
    for (const i of offered) {
      const { write, onDevice } = inputs[i] as MadeInput;
      if (onDevice && (!write || this.#isRouted('inputs', i))) this.sources.set(i, onDevice());
    }
  }

  /** Before the run, once the other inputs are filled. */
  *begin(): Job<void> {
    for (const [i, source] of this.sources) {
      if (source.ready) yield* awaited(source.ready);
      const input = this.binding.inputs[i] as NativeTensor;
      if (input.length > 0 && !this.#isRouted('inputs', i)) yield* this.#readBack(source, input);
    }
  }

  detoursOf(id: number): Detours {
    const { buffers, run } = this.traffic;
    const detours = (
      routes: Route[],
      encode: (route: Route, ...rest: Parameters<Detour['encode']>) => void,
    ): Detour[] =>
      routes.filter(({ batch }) => batch === id).map((route) => ({ ...route, encode: encode.bind(undefined, route) }));
    return {
      uploads: detours(this.#routes.inputs, ({ index }, encoder, target) =>
        this.sources.get(index)?.encode(encoder, target),
      ),
      readbacks: detours(this.#routes.outputs, ({ index, offset, bytes }, encoder, source) =>
        encoder.copyBufferToBuffer(source, offset, (buffers[index] as BufferOutput).buffer, run * bytes, bytes),
      ),
    };
  }

  /** After the run. */
  *end(outputs: NativeTensor[]): Job<void> {
    this.#checkSizes(outputs);
    const { buffers, run } = this.traffic;
    for (const [i, output] of outputs.entries()) {
      const target = buffers[i];
      if (!target || output.length === 0 || this.#isRouted('outputs', i)) continue;
      const view = this.#viewOf(output);
      const words = isNarrow(output) ? new Int32Array(view as Int8Array) : view;
      yield* awaited(
        this.checked(() => Promise.resolve(writeBuffer(this.device.gpu, target.buffer, run * words.byteLength, words))),
      );
    }
  }

  /** As the device's `checked`, but a buffer of the caller's that is at fault gives INVALID_INPUT. */
  async checked(work: () => Promise<unknown>): Promise<void> {
    const [outcome] = await Promise.allSettled([this.device.checked(work)]);
    for (const source of this.sources.values()) await source.checked;
    if (outcome.status === 'fulfilled') return;
    for (const suspect of [...this.traffic.buffers, ...this.sources.values()]) await suspect?.blame?.();
    throw outcome.reason;
  }

  #isRouted(side: keyof Routes, position: number): boolean {
    return this.#routes[side].some(({ index }) => index === position);
  }

  #checkSizes(outputs: NativeTensor[]): void {
    const { buffers, runs } = this.traffic;
    outputs.forEach(({ length, dtype }, i) => buffers[i]?.checkSize(runs * deviceBytes(length, dtype)));
  }

  #viewOf({ dtype, address, length }: NativeTensor): TensorData {
    return new ARRAY_TYPES[dtype](this.engine.heap, address, length);
  }

  *#readBack(source: DeviceSource, input: NativeTensor): Job<void> {
    const { gpu } = this.device;
    const bytes = deviceBytes(input.length, input.dtype);
    const taken: GPUBuffer[] = [];
    const submit = (): Promise<unknown> => {
      const made = this.spares.take(bytes, STORAGE | COPY_SRC | COPY_DST);
      const readable = this.spares.take(bytes, MAP_READ | COPY_DST);
      taken.push(readable, made);
      const encoder = gpu.createCommandEncoder();
      source.encode(encoder, made);
      encoder.copyBufferToBuffer(made, 0, readable, 0, bytes);
      gpu.queue.submit([encoder.finish()]);
      return readable.mapAsync(MAP_READ);
    };
    try {
      yield* awaited(this.checked(submit));
      const readable = taken[0] as GPUBuffer;
      const Words = ARRAY_TYPES[isNarrow(input) ? 'int32' : input.dtype];
      copyInto(this.#viewOf(input), new Words(readable.getMappedRange(), 0, input.length));
      readable.unmap();
      for (const buffer of taken.splice(0)) this.spares.give(buffer);
    } finally {
      for (const buffer of taken) buffer.destroy();
    }
  }
}
