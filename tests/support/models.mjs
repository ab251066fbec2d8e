// Small models, each with a plain implementation to compare against.
import { fileURLToPath } from 'node:url';

import { onnxModel } from '../../scripts/onnx-writer.mjs';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const FACE_MODEL = `${ROOT}node_modules/@mediapipe/face_detection/face_detection_short_range.tflite`;

export const ARRAYS = {
  float32: Float32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
};

/** Seeded, and uniform in [-scale, scale]. */
export function randomTensor(shape, seed, scale = 1) {
  let state = seed;
  const next = () => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 31 - 1) * scale;
  return { shape, data: Float32Array.from({ length: shape.reduce((a, b) => a * b, 1) }, next) };
}

export function largestDifference(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  return Array.from(expected).reduce((worst, value, i) => Math.max(worst, Math.abs(actual[i] - value)), 0);
}

/** sum = a + b and product = sum × a, for [2, any]. */
export const ARITHMETIC = onnxModel({
  inputs: { a: { shape: [2, -1] }, b: { shape: [2, -1] } },
  nodes: [
    ['Add', ['a', 'b'], 'sum'],
    ['Mul', ['sum', 'a'], 'product'],
  ],
  outputs: ['product'],
});

export function arithmeticInputs(a = 3, b = 1, width = 2) {
  const filled = (value) => ({ data: new Float32Array(2 * width).fill(value), shape: [2, width] });
  return { a: filled(a), b: filled(b) };
}

const LAYERS = [
  { weight: randomTensor([16, 3, 3, 3], 1, 0.3), stride: 2, groups: 1 },
  { weight: randomTensor([20, 16, 3, 3], 2, 0.15), stride: 1, groups: 1 },
  { weight: randomTensor([20, 1, 5, 5], 3, 0.3), stride: 1, groups: 20 },
  { weight: randomTensor([7, 20, 1, 1], 4, 0.4), stride: 1, groups: 1 },
];

/** A convolution of each kind, each followed by tanh, for [1, 3, any, any]. */
export const CONV_NET = onnxModel({
  inputs: { x0: { shape: [1, 3, -1, -1] } },
  constants: Object.fromEntries(LAYERS.map(({ weight }, i) => [`w${i}`, weight])),
  nodes: LAYERS.flatMap(({ weight, stride, groups }, i) => [
    [
      'Conv',
      [`x${i}`, `w${i}`],
      `c${i}`,
      { strides: [stride, stride], group: groups, pads: Array(4).fill(weight.shape[2] >> 1) },
    ],
    ['Tanh', [`c${i}`], `x${i + 1}`],
  ]),
  outputs: ['x4'],
});

function plainLayer({ data, shape: [, , height, width] }, { weight, stride, groups }) {
  const [outputs, depth, size] = weight.shape;
  const [rows, columns] = [Math.ceil(height / stride), Math.ceil(width / stride)];
  const result = Array.from({ length: outputs * rows * columns }, (_, i) => {
    const [output, row, column] = [Math.floor(i / (rows * columns)), Math.floor(i / columns) % rows, i % columns];
    let sum = 0;
    for (let tap = 0; tap < depth * size * size; tap++) {
      const channel = Math.floor(output / (outputs / groups)) * depth + Math.floor(tap / (size * size));
      const y = row * stride + (Math.floor(tap / size) % size) - (size >> 1);
      const x = column * stride + (tap % size) - (size >> 1);
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      sum += data[(channel * height + y) * width + x] * weight.data[output * depth * size * size + tap];
    }
    return Math.tanh(sum);
  });
  return { data: result, shape: [1, outputs, rows, columns] };
}

export const plainConvNet = (input) => LAYERS.reduce(plainLayer, input);

/** Takes about 13 s for [1, 64, 64, 64], in many steps. */
export const SLOW_NET = onnxModel({
  inputs: { x0: { shape: [1, 64, -1, -1] } },
  constants: { w: randomTensor([64, 64, 5, 5], 5, 0.03) },
  nodes: Array.from({ length: 1000 }, (_, i) => ['Conv', [`x${i}`, 'w'], `x${i + 1}`, { pads: [2, 2, 2, 2] }]),
  outputs: ['x1000'],
});

/** For `rejects.toMatchObject` and `toThrow`. */
export const coded = (expect, code, words) =>
  expect.objectContaining({ name: 'OcellusError', code, message: expect.stringContaining(words) });
