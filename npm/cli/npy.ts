// NumPy's .npy files.
import { readFile, writeFile } from 'node:fs/promises';

import { dump, parse } from 'npyjs';

import { messageOf } from '../errors.js';
import { ARRAY_TYPES, holds, type Tensor, type TensorData, type TensorLike } from '../tensor.js';
import type { TensorInfo } from '../types.js';

/** From the first axis varying fastest to the last. */
function inRowOrder<Value>(values: Value[], shape: number[]): Value[] {
  const count = values.length;
  return values.map((_, position) => {
    let [rest, stride, source] = [position, count, 0];
    for (const size of shape.toReversed()) {
      stride /= size;
      source += (rest % size) * stride;
      rest = Math.floor(rest / size);
    }
    return values[source] as Value;
  });
}

/** Numbers of another type are converted. The session refuses those that an integer input cannot hold. */
export async function readNpy(file: string, { dtype }: TensorInfo): Promise<TensorLike> {
  try {
    const { data, shape, dtype: stored, fortranOrder } = parse(new Uint8Array(await readFile(file)).buffer);
    if (/^[cU]/.test(stored)) throw new Error('it holds complex numbers or text');
    if ((data as TensorData).length !== shape.reduce((count, size) => count * size, 1))
      throw new Error('it is cut off or damaged');
    if (holds(data, dtype) && !fortranOrder) return { data, shape };
    const listed = Array.from(data as unknown as ArrayLike<number | bigint | boolean>, (value) =>
      typeof value === 'boolean' ? Number(value) : value,
    );
    const values = fortranOrder ? inRowOrder(listed, shape) : listed;
    if (!dtype.startsWith('float')) return { data: values, shape };
    const floats = new ARRAY_TYPES[dtype](values.length) as Float32Array;
    floats.set(values.map(Number));
    return { data: floats, shape };
  } catch (cause) {
    throw new Error(`could not read ${file}: ${messageOf(cause)}`, { cause });
  }
}

export function writeNpy(file: string, { data, shape, dtype }: Tensor): Promise<void> {
  return writeFile(file, new Uint8Array(dump(data, [...shape], dtype === 'bool' ? { dtype: 'b1' } : {})));
}
