// The real dot product of this engine and CPU, on the bytes at which some saturate or change sign.
import { describe, expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { onnxModel } from '../../scripts/onnx-writer.mjs';

const TYPES = {
  uint8: { Levels: Uint8Array, extremes: [255, 255, 128, 0, 127] },
  int8: { Levels: Int8Array, extremes: [-128, -128, 127, -1, 0] },
};

/** Runs of equal extremes, of a length that the shapes do not share. */
function extremeTensor(dtype, shape, run) {
  const { Levels, extremes } = TYPES[dtype];
  const length = shape.reduce((product, size) => product * size, 1);
  return { data: Levels.from({ length }, (_, i) => extremes[Math.floor(i / run) % extremes.length]), shape, dtype };
}

async function resultOf(type, x, w, attributes) {
  const session = await load(
    onnxModel({ inputs: { x }, constants: { w }, nodes: [[type, ['x', 'w'], 'y', attributes]], outputs: ['y'] }),
  );
  const { y } = await session.run({ x });
  await session.dispose();
  return Array.from(y.data);
}

const sumOver = (length, term) => Array.from({ length }, (_, k) => term(k)).reduce((sum, value) => sum + value, 0);

describe.each([
  ['uint8', 'int8'],
  ['uint8', 'uint8'],
  ['int8', 'int8'],
  ['int8', 'uint8'],
])('%s times %s', (xType, wType) => {
  test('a matrix product is exact', async () => {
    const [rows, depth, columns] = [13, 70, 19];
    const x = extremeTensor(xType, [rows, depth], 11);
    const w = extremeTensor(wType, [depth, columns], 97);
    const expected = Array.from({ length: rows * columns }, (_, i) =>
      sumOver(depth, (k) => x.data[Math.floor(i / columns) * depth + k] * w.data[k * columns + (i % columns)]),
    );
    expect(await resultOf('MatMulInteger', x, w)).toEqual(expected);
  });

  test('a depthwise convolution is exact', async () => {
    const channels = 20;
    const x = extremeTensor(xType, [1, channels, 3, 3], 7);
    const w = extremeTensor(wType, [channels, 1, 3, 3], 11);
    const expected = Array.from({ length: channels }, (_, c) =>
      sumOver(9, (k) => x.data[9 * c + k] * w.data[9 * c + k]),
    );
    expect(await resultOf('ConvInteger', x, w, { group: channels })).toEqual(expected);
  });
});
