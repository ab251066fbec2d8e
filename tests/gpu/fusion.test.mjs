// Products together with their neighbours: what goes into their shaders, and where they read and write.
import { describe, expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const PADS = [1, 1, 1, 1];
const weights = (shapes) =>
  Object.fromEntries(Object.entries(shapes).map(([name, shape], i) => [name, randomTensor(shape, 10 + i, 0.4)]));

/** The nodes go from `x` to `y`. Both are channels-last outside, so that nothing is copied. */
function channelsLast(inputs, constants, nodes) {
  const first = Object.keys(inputs).map((name) => ['Transpose', [name], name.toLowerCase(), { perm: [0, 3, 1, 2] }]);
  const last = ['Transpose', ['y'], 'Y', { perm: [0, 2, 3, 1] }];
  return [onnxModel({ inputs, constants, nodes: [...first, ...nodes, last], outputs: ['Y'] }), inputs];
}

describe.each([
  ['float32', 1e-5],
  ['float16', 2e-3],
])('in %s', (precision, tolerance) => {
  test.each([24, 10])('an inverted residual of %i channels takes two dispatches', async (wide) => {
    const model = channelsLast(
      { X: randomTensor([1, 9, 7, 8], 1) },
      weights({ expand: [wide, 8, 1, 1], spatial: [wide, 1, 3, 3], bias: [wide], project: [8, wide, 1, 1] }),
      [
        ['Conv', ['x', 'expand'], 'a'],
        ['Conv', ['a', 'spatial', 'bias'], 'b', { group: wide, pads: PADS }],
        ['Relu', ['b'], 'c'],
        ['Conv', ['c', 'project'], 'd'],
        ['Add', ['d', 'x'], 'y'],
      ],
    );
    expect(await expectSameOnGpu(...model, { precision, tolerance })).toEqual(['conv', 'conv']);
  });

  test.each([8, 5])('convolutions read and write %i channels of a wider tensor', async (width) => {
    const model = channelsLast(
      { X: randomTensor([1, 6, 7, 4], 1) },
      weights({
        first: [2 * width, 4, 1, 1],
        dense: [width, width, 3, 3],
        spatial: [width, 1, 3, 3],
        last: [3, 2 * width, 1, 1],
      }),
      [
        ['Conv', ['x', 'first'], 'both'],
        ['Split', ['both'], ['a', 'b'], { axis: 1 }],
        ['Conv', ['a', 'dense'], 'c', { pads: PADS }],
        ['Conv', ['b', 'spatial'], 'd', { group: width, pads: PADS }],
        ['Concat', ['c', 'd'], 'e', { axis: 1 }],
        ['Conv', ['e', 'last'], 'y'],
      ],
    );
    expect(await expectSameOnGpu(...model, { precision, tolerance })).toEqual(['conv', 'conv', 'depthwise', 'conv']);
  });
});

test.each([72, 13])('the gate of a squeeze-and-excite block of %i channels goes into its reader', async (channels) => {
  const model = channelsLast(
    { X: randomTensor([1, 10, 9, channels], 1), MEAN: randomTensor([1, 1, 1, channels], 2) },
    weights({ squeeze: [6, channels, 1, 1], bias: [6], excite: [channels, 6, 1, 1], project: [20, channels, 1, 1] }),
    [
      ['Conv', ['mean', 'squeeze', 'bias'], 'a'],
      ['Relu', ['a'], 'b'],
      ['Conv', ['b', 'excite'], 'c'],
      ['Sigmoid', ['c'], 'gate'],
      ['Mul', ['x', 'gate'], 'd'],
      ['Conv', ['d', 'project'], 'y'],
    ],
  );
  expect(await expectSameOnGpu(...model)).toEqual(['conv']);
});

test('a chain of depthwise convolutions is not inlined without end', async () => {
  const names = ['x', 'a', 'b', 'c', 'y'];
  const nodes = names.slice(1).map((name, i) => ['Conv', [names[i], 'w'], name, { group: 4, pads: PADS }]);
  const model = channelsLast({ X: randomTensor([1, 3, 3, 4], 1) }, weights({ w: [4, 1, 3, 3] }), nodes);
  expect(await expectSameOnGpu(...model)).toHaveLength(4);
});

test.each([
  [[15, 6], ['matmul']],
  [
    [9, 10],
    ['elementwise', 'matmul'],
  ],
])('a producer is inlined across a reshape to %j only if that keeps its rows', async (shape, kernels) => {
  const inputs = { x: randomTensor([3, 5, 6], 1) };
  const sizes = { data: BigInt64Array.from(shape, BigInt), shape: [2], dtype: 'int64' };
  const nodes = [
    ['Mul', ['x', 'factors'], 'a'],
    ['Reshape', ['a', 'sizes'], 'b'],
    ['MatMul', ['b', 'w'], 'y'],
  ];
  const constants = { sizes, ...weights({ factors: [5, 1], w: [shape[1], 7] }) };
  expect(await expectSameOnGpu(onnxModel({ inputs, constants, nodes, outputs: ['y'] }), inputs)).toEqual(kernels);
});
