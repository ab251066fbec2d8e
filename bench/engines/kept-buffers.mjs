// What a tuned peer is given on the GPU: input buffers and one readback buffer that are kept between runs.

/** @import { Inputs, Outputs } from '../types.js' */

const bytesOf = (/** @type {readonly number[]} */ shape) => 4 * shape.reduce((a, b) => a * b, 1);

/** @template Tensor The peer's own, over a GPU buffer of float32. */
export class KeptBuffers {
  /** @type {Map<string, { buffer: GPUBuffer, tensor: Tensor }>} */
  #inputs = new Map();
  /** @type {GPUBuffer | undefined} */
  #readable;

  /**
   * @param {GPUDevice} device
   * @param {(buffer: GPUBuffer, shape: number[]) => Tensor} wrap
   */
  constructor(device, wrap) {
    this.device = device;
    this.wrap = wrap;
  }

  /** @param {Inputs} inputs */
  upload(inputs) {
    const feeds = Object.entries(inputs).map(([name, { data, shape }]) => {
      const input = this.#inputs.get(name) ?? this.#addInput(name, shape);
      this.device.queue.writeBuffer(input.buffer, 0, /** @type {Float32Array<ArrayBuffer>} */ (data));
      return /** @type {const} */ ([name, input.tensor]);
    });
    return Object.fromEntries(feeds);
  }

  /**
   * @param {{ name: string, buffer: GPUBuffer, shape: readonly number[] }[]} outputs
   * @returns {Promise<Outputs>}
   */
  async read(outputs) {
    let size = 0;
    const offsets = outputs.map(({ shape }) => (size += bytesOf(shape)) - bytesOf(shape));
    const readable = (this.#readable ??= this.device.createBuffer({ size, usage: 0x1 | 0x8 })); // MAP_READ, COPY_DST
    const encoder = this.device.createCommandEncoder();
    outputs.forEach(({ buffer, shape }, i) =>
      encoder.copyBufferToBuffer(buffer, 0, readable, offsets[i], bytesOf(shape)),
    );
    this.device.queue.submit([encoder.finish()]);
    await readable.mapAsync(0x1);
    const all = readable.getMappedRange().slice(0);
    readable.unmap();
    return Object.fromEntries(
      outputs.map(({ name, shape }, i) => [name, new Float32Array(all, offsets[i], bytesOf(shape) / 4)]),
    );
  }

  /**
   * @param {string} name
   * @param {number[]} shape
   */
  #addInput(name, shape) {
    const usage = 0x80 | 0x8 | 0x4; // STORAGE, COPY_DST, COPY_SRC
    const buffer = this.device.createBuffer({ size: Math.ceil(bytesOf(shape) / 16) * 16, usage });
    const input = { buffer, tensor: this.wrap(buffer, shape) };
    this.#inputs.set(name, input);
    return input;
  }
}
