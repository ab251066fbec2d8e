import { checkOptions } from '../checks.js';
import { invalidInput } from '../errors.js';
import { Tensor } from '../tensor.js';
import type { Numbers } from './types.js';
import { valuesOf, withArrays } from './workspace.js';

const product = (sizes: readonly number[]): number => sizes.reduce((count, size) => count * size, 1);

/** Turns scores into probabilities along an axis, by default the last. */
export async function softmax(scores: Numbers, options: { axis?: number } = {}): Promise<Tensor<Float32Array>> {
  checkOptions(options, { axis: ['a whole number', Number.isInteger] });
  const { data, shape } = valuesOf(scores, 'the scores');
  const { axis = -1 } = options;
  const position = axis < 0 ? axis + shape.length : axis;
  const length =
    shape[position] ?? invalidInput(`the scores have no axis ${axis}; their shape is [${shape.join(', ')}]`);
  const [outer, inner] = [product(shape.slice(0, position)), product(shape.slice(position + 1))];
  return withArrays([data], (space, values) => {
    if (data.length > 0) space.call((native) => native.softmax(values, outer, length, inner));
    return new Tensor(new Float32Array(new Float32Array(space.heap, values, outer * length * inner)), shape);
  });
}

/** The `k` largest scores along the last axis, largest first; all of them, if there are fewer. NaN ranks last. */
export async function topK(
  scores: Numbers,
  k: number,
): Promise<{ indices: Tensor<Int32Array>; values: Tensor<Float32Array> }> {
  const { data, shape } = valuesOf(scores, 'the scores');
  if (!Number.isInteger(k) || k < 1) invalidInput('k must be a whole number from 1');
  const length = shape.at(-1) ?? 1;
  const rows = product(shape.slice(0, -1));
  const count = Math.min(k, length);
  const resultShape = [...shape.slice(0, -1), count];
  return withArrays([data], (space, values) => {
    const [positions, best] = [space.allocate(4 * rows * count), space.allocate(4 * rows * count)];
    if (count > 0) space.call((native) => native.topK(values, rows, length, count, positions, best));
    return {
      indices: new Tensor(new Int32Array(new Int32Array(space.heap, positions, rows * count)), resultShape),
      values: new Tensor(new Float32Array(new Float32Array(space.heap, best, rows * count)), resultShape),
    };
  });
}
