// The caller's GPU buffers, as inputs and outputs.
import { invalidInput } from '../errors.js';
import type { MadeInput } from '../runner.js';
import { ARRAY_TYPES, elementsOf, type DType } from '../tensor.js';
import type { Device } from './device.js';
import type { DeviceSource } from './exchange.js';
import type { Spares } from './spares.js';
import { COPY_DST, COPY_SRC } from './usage.js';

/** No element is narrower than 32 bits on a device. */
export const deviceBytes = (length: number, dtype: DType): number =>
  length * Math.max(ARRAY_TYPES[dtype].BYTES_PER_ELEMENT, 4);

function checkBuffer(buffer: GPUBuffer, flag: number, flagName: string, what: string): void {
  if (!(buffer.usage & flag)) invalidInput(`${what} is a GPU buffer without the usage ${flagName}`);
  if (buffer.mapState !== 'unmapped') invalidInput(`${what} is a GPU buffer that is mapped; unmap it first`);
}

function checkSize({ size }: GPUBuffer, bytes: number, what: string): void {
  if (size < bytes)
    invalidInput(`${what} is a GPU buffer of ${size} bytes, but needs ${bytes}, with at least 4 for each element`);
}

/** Only the device can tell that a buffer is not its own, or is destroyed. */
async function refuseIfInvalid(gpu: GPUDevice, what: string, use: () => void): Promise<void> {
  gpu.pushErrorScope('validation');
  let popped: Promise<GPUError | null>;
  try {
    use();
  } finally {
    popped = gpu.popErrorScope().catch(() => null);
  }
  const error = await popped;
  if (error) invalidInput(`${what} must be a live buffer of the session's device: ${error.message}`);
}

export class BufferInput implements MadeInput, DeviceSource {
  checked: Promise<unknown> | undefined;
  #copy: GPUBuffer | undefined;
  #isRead = false;

  constructor(
    private readonly owner: CallerBuffers,
    private readonly buffer: GPUBuffer,
    readonly shape: readonly number[],
    private readonly bytes: number,
    private readonly what: string,
  ) {}

  readonly onDevice = (): DeviceSource => this;

  encode(encoder: GPUCommandEncoder, target: GPUBuffer): void {
    encoder.copyBufferToBuffer(this.#copy ?? this.buffer, 0, target, 0, this.bytes);
    this.#isRead = true;
  }

  /** Unless it has been read, copies it now, and so ahead of whatever the caller submits next. */
  capture(): void {
    if (this.#isRead || this.bytes === 0) return;
    const { device, spares } = this.owner;
    this.checked = device.checked(() => {
      const copy = spares.take(this.bytes, COPY_SRC | COPY_DST);
      const refusal = refuseIfInvalid(device.gpu, this.what, () => {
        const encoder = device.gpu.createCommandEncoder();
        this.encode(encoder, copy);
        device.gpu.queue.submit([encoder.finish()]);
      });
      this.#copy = copy;
      return refusal;
    });
    // The run may end before it looks.
    this.checked.catch(() => undefined);
  }

  async blame(): Promise<void> {
    if (this.#copy) return;
    this.#isRead = false;
    this.capture();
    await this.checked;
  }

  release(): void {
    const copy = this.#copy;
    this.#copy = undefined;
    if (copy)
      void this.checked?.then(
        () => this.owner.spares.give(copy),
        () => copy.destroy(),
      );
  }
}

export class BufferOutput {
  constructor(
    private readonly gpu: GPUDevice,
    readonly buffer: GPUBuffer,
    private readonly what: string,
  ) {}

  checkSize(bytes: number): void {
    checkSize(this.buffer, bytes, this.what);
  }

  /** Rejects if the device cannot write to it. */
  blame(): Promise<void> {
    return refuseIfInvalid(this.gpu, this.what, () => this.gpu.queue.writeBuffer(this.buffer, 0, new Uint8Array(0)));
  }
}

export class CallerBuffers {
  constructor(
    readonly device: Device,
    readonly spares: Spares,
  ) {}

  input(buffer: GPUBuffer, shape: unknown, dtype: DType, what: string): BufferInput {
    const bytes = deviceBytes(elementsOf(shape, what), dtype);
    checkBuffer(buffer, COPY_SRC, 'COPY_SRC', what);
    checkSize(buffer, bytes, what);
    return new BufferInput(this, buffer, [...(shape as number[])], bytes, what);
  }

  /** Its size is checked once the output's is known. */
  output(buffer: GPUBuffer, what: string): BufferOutput {
    checkBuffer(buffer, COPY_DST, 'COPY_DST', what);
    return new BufferOutput(this.device.gpu, buffer, what);
  }
}
