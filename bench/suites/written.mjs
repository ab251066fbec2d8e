// Rows whose .onnx file the set-up writes, and seeded tensors for them.

/** @import { Node } from '../../scripts/onnx-writer.mjs' */
/** @import { Network, Values } from '../types.js' */

const ARRAY_TYPES = {
  float32: Float32Array,
  uint8: Uint8Array,
  int8: Int8Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
};

/** @typedef {{ data: Values, shape: number[], dtype: keyof ARRAY_TYPES }} Tensor */
/** @typedef {{ inputs: Record<string, Tensor>, constants?: Record<string, Tensor>, nodes: Node[], outputs: string[] }} Recipe */

/**
 * @param {number[]} shape
 * @param {(random: number, index: number) => number} value `random` is uniform between 0 and 1.
 * @param {Tensor['dtype']} [dtype]
 * @returns {Tensor}
 */
export function tensor(shape, value, dtype = 'float32') {
  const data = new ARRAY_TYPES[dtype](shape.reduce((count, size) => count * size, 1));
  let state = data.length;
  for (let i = 0; i < data.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const number = value(state / 2 ** 32, i);
    data[i] = dtype === 'int64' ? BigInt(Math.floor(number)) : number;
  }
  return { data, shape, dtype };
}

export const reals = (/** @type {number[]} */ shape, bound = 1) => tensor(shape, (random) => (2 * random - 1) * bound);

/** @type {(values: number[], dtype?: Tensor['dtype']) => Tensor} */
export const list = (values, dtype = 'int64') => tensor([values.length], (_, i) => values[i], dtype);

/** @type {(value: number, dtype?: Tensor['dtype']) => Tensor} */
export const scalar = (value, dtype = 'float32') => tensor([], () => value, dtype);

/**
 * @param {string} group
 * @param {string} name
 * @param {() => Recipe} recipe
 * @returns {Network}
 */
export function written(group, name, recipe) {
  const path = `${name.replaceAll(/\W+/g, '-')}.onnx`;
  const graph = () => ({ ...recipe(), opset: 20 });
  return { name, group, files: { onnx: { folder: 'written', path, graph } }, inputs: () => recipe().inputs };
}
