// Reads what cases.py wrote, and compares results with it.
import { readFileSync } from 'node:fs';
import path from 'node:path';

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

/**
 * What a NumPy array or bytes become.
 * @template [Data=InstanceType<(typeof ARRAY_TYPES)[keyof typeof ARRAY_TYPES]>]
 * @typedef {{ data: Data, shape: number[], dtype: keyof typeof ARRAY_TYPES }} Stored
 */

/**
 * @param {string} folder
 * @returns {{ name: string }[]}
 */
export function readCases(folder) {
  return JSON.parse(readFileSync(path.join(folder, 'manifest.json'), 'utf8'), (_, value) => {
    if (!value?.arrayFile) return value;
    /** @type {Stored & { arrayFile: string }} */
    const { arrayFile, shape, dtype } = value;
    const { buffer } = new Uint8Array(readFileSync(path.join(folder, arrayFile)));
    return { data: new ARRAY_TYPES[dtype](buffer), shape, dtype };
  });
}

/**
 * The largest difference between two elements. Throws where it is beyond the tolerance, or the shapes differ.
 * @param {{ data: ArrayLike<number | bigint>, shape: readonly number[] }} actual
 * @param {Stored} expected
 * @param {number} tolerance
 */
export function compare(actual, expected, tolerance) {
  if (actual.shape.join() !== expected.shape.join()) {
    throw new Error(`the shape is [${actual.shape.join(', ')}], not [${expected.shape.join(', ')}]`);
  }
  let largest = 0;
  for (let i = 0; i < expected.data.length; i++) {
    const difference = Math.abs(Number(actual.data[i]) - Number(expected.data[i]));
    // Written so that NaN fails.
    if (!(difference <= tolerance)) {
      throw new Error(`element ${i} is ${actual.data[i]}, not within ${tolerance} of ${expected.data[i]}`);
    }
    largest = Math.max(largest, difference);
  }
  return largest;
}
