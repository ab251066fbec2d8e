import { expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

/** A convolution with a bias, whose weight is a constant unless it is `computed`. */
function layer(type, shape, weightShape, { computed, ...attributes }) {
  const weight = { w: randomTensor(weightShape, 2) };
  const inputs = { x: randomTensor(shape, 1), ...(computed && weight) };
  const outputs = type === 'Conv' ? weightShape[0] : weightShape[1] * (attributes.group ?? 1);
  const constants = { b: randomTensor([outputs], 3), ...(!computed && weight) };
  const nodes = [
    [type, ['x', 'w', 'b'], 'sums', attributes],
    ['LeakyRelu', ['sums'], 'y'],
  ];
  return [onnxModel({ inputs, constants, nodes, outputs: ['y'] }), inputs];
}

const PADS = [1, 1, 1, 1];

test.each([
  ['a first layer', [2, 3, 21, 18], [16, 3, 3, 3], { strides: [2, 2], pads: [0, 1, 1, 0] }, 'conv'],
  ['pointwise, with odd sizes', [1, 13, 9, 11], [7, 13, 1, 1], {}, 'conv'],
  ['pointwise, with a stride', [1, 8, 9, 7], [12, 8, 1, 1], { strides: [2, 3] }, 'conv'],
  ['deep, on a small map', [1, 132, 3, 3], [20, 132, 3, 3], { pads: PADS }, 'conv'],
  ['dilated', [1, 6, 12, 9], [5, 6, 2, 3], { dilations: [3, 2], auto_pad: 'SAME_UPPER' }, 'conv'],
  ['in groups of whole fours', [2, 16, 6, 5], [24, 8, 3, 3], { group: 2, pads: PADS }, 'conv'],
  ['in odd groups', [1, 15, 6, 5], [21, 5, 3, 1], { group: 3 }, 'conv'],
  ['with computed weights', [1, 10, 6, 5], [6, 5, 2, 3], { group: 2, computed: true }, 'conv'],
  ['depthwise', [2, 12, 9, 8], [12, 1, 3, 3], { group: 12, strides: [2, 2], pads: PADS }, 'depthwise'],
  ['depthwise and dilated', [1, 7, 9, 12], [7, 1, 2, 5], { group: 7, dilations: [3, 2], pads: PADS }, 'depthwise'],
  ['depthwise, with a multiplier', [1, 5, 6, 7], [15, 1, 3, 3], { group: 5, pads: PADS }, 'depthwise'],
  ['of one long signal', [1, 1, 1, 150], [18, 1, 1, 64], { strides: [1, 32] }, 'conv'],
  ['of one channel', [1, 1, 8, 7], [6, 1, 3, 3], {}, 'depthwise'],
])('a convolution: %s', async (_, shape, weightShape, attributes, kernel) => {
  expect(await expectSameOnGpu(...layer('Conv', shape, weightShape, attributes))).toContain(kernel);
});

test.each([
  ['that doubles', [1, 8, 5, 6], [8, 1, 2, 2], { strides: [2, 2] }],
  ['that overlaps', [2, 6, 4, 5], [6, 8, 4, 5], { strides: [2, 3], pads: [1, 4, 2, 0], output_padding: [1, 2] }],
  ['in groups', [1, 6, 4, 3], [6, 5, 3, 3], { strides: [2, 2], group: 2, pads: PADS }],
  ['with gaps', [1, 5, 4, 3], [5, 3, 2, 3], { strides: [3, 2], dilations: [1, 2], pads: PADS }],
  ['with computed weights', [1, 4, 4, 3], [4, 6, 3, 3], { strides: [2, 2], computed: true }],
  ['depthwise', [1, 3, 4, 5], [3, 1, 4, 4], { strides: [2, 2], group: 3, pads: PADS }],
])('a transposed convolution: %s', async (_, shape, weightShape, attributes) => {
  await expectSameOnGpu(...layer('ConvTranspose', shape, weightShape, attributes));
});
