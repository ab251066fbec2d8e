// onnxruntime-common holds float16 as a Float16Array where there is one, and otherwise as its bits.
import { Float16Array as Portable } from '@petamoriken/float16';

const Halves = (globalThis as { Float16Array?: typeof Portable }).Float16Array ?? Portable;

export function fromHalves({ buffer, byteOffset, length }: Uint16Array): Float32Array {
  return new Float32Array(new Halves(buffer as ArrayBuffer, byteOffset, length));
}

/** Its Tensor takes the bits in either case. */
export function toHalves(floats: Float32Array): Uint16Array {
  return new Uint16Array(new Halves(floats).buffer);
}
