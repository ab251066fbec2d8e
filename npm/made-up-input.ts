import { ARRAY_TYPES, elementsOf, Tensor } from './tensor.js';
import type { TensorInfo } from './types.js';

/**
 * An input to time a model with. Open sizes are 1 unless a shape is given. Reals and bytes are waves;
 * other integers are often indices, sizes or masks, for which 1 is the safest.
 */
export function madeUpInput(
  { name, dtype, shape: declared }: TensorInfo,
  shape: readonly number[] = declared.map((size) => (size < 0 ? 1 : size)),
): Tensor {
  const data = new ARRAY_TYPES[dtype](elementsOf(shape, `the input '${name}'`));
  const height = dtype.startsWith('float') ? 1 : /^u?int8$/.test(dtype) ? 100 : 0;
  const one = dtype.endsWith('int64') ? 1n : 1;
  for (let i = 0; i < data.length; i++)
    data[i] = height ? height * (0.5 + 0.5 * Math.sin(i / 70) * Math.cos(i / 3)) : one;
  return new Tensor(data, shape, dtype);
}
