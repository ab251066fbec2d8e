// Moves pixels into the engine's memory, and results out of it.
import { classOf } from '../checks.js';
import type { Engine } from '../engine/engine.js';
import { invalidInput, OcellusError } from '../errors.js';
import { ARRAY_TYPES, copyInto, holds } from '../tensor.js';
import type { NativeStaging } from './native.js';
import type { ImageArrays, ImageDType } from './types.js';

type Bytes = Uint8Array | Uint8ClampedArray;
type ImageArray = ImageArrays[ImageDType];

function copyRanges(engine: Engine, staging: NativeStaging, from: Bytes, to: Bytes): void {
  const ranges = new Uint32Array(engine.heap, staging.ranges, 2 * staging.rangeCount);
  for (let i = 0; i < ranges.length; i += 2) to.set(from.subarray(ranges[i], ranges[i + 1]), ranges[i]);
}

export function copyToEngine(engine: Engine, staging: NativeStaging, data: Bytes): void {
  copyRanges(engine, staging, data, new Uint8Array(engine.heap, staging.pixels));
}

/** The reverse of `copyToEngine`. */
export function copyBack(engine: Engine, staging: NativeStaging, data: Bytes): void {
  copyRanges(engine, staging, new Uint8Array(engine.heap, staging.pixels), data);
}

/** Fills all of `target`. */
export function copyFromEngine(engine: Engine, address: number, dtype: ImageDType, target: ImageArray): void {
  copyInto(target, new ARRAY_TYPES[dtype](engine.heap, address, target.length));
}

/** The caller's array once it is checked, or else a new one. */
export function resultArray(dtype: ImageDType, shape: number[], into?: ImageArray): ImageArray {
  const length = shape.reduce((product, size) => product * size);
  if (into) {
    if (into.length !== length) {
      invalidInput(`the option 'into' has ${into.length} elements, but [${shape.join(', ')}] needs ${length}`);
    }
    if (!holds(into, dtype)) invalidInput(`the option 'into' is a ${classOf(into)}, but the dtype is ${dtype}`);
    return into;
  }
  if (length * ARRAY_TYPES[dtype].BYTES_PER_ELEMENT >= 2 ** 31) {
    throw new OcellusError('LIMIT_EXCEEDED', `a tensor of shape [${shape.join(', ')}] needs 2 GiB or more`);
  }
  try {
    return new ARRAY_TYPES[dtype](length) as ImageArray;
  } catch (cause) {
    throw new OcellusError('OUT_OF_MEMORY', `out of memory for a tensor of ${length} elements`, { cause });
  }
}
