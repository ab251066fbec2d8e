import { test } from '@jest/globals';

import {
  constant,
  expectOperator,
  expectOperatorOnViews,
  list,
  tensorOf,
  wholeNumbers,
} from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';

const CHANNELS = { viewAxis: 1 };
const floats = (...values) => constant(tensorOf('float32', values));

test.each([
  ['MaxPool', { kernel_shape: [3, 2], strides: [2, 1], pads: [1, 0, 1, 1], dilations: [1, 2], ceil_mode: 1 }],
  ['AveragePool', { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1], count_include_pad: 1, ceil_mode: 1 }],
  ['AveragePool', { kernel_shape: [2, 4], auto_pad: 'SAME_UPPER' }],
  ['AveragePool', { kernel_shape: [9, 10] }],
  ['MaxPool', { kernel_shape: [9, 10] }],
])('%s with %j', async (type, attributes) => {
  await expectOperatorOnViews(type, [randomTensor([2, 6, 9, 10], 1)], attributes, CHANNELS);
});

test('a max pool gives the first position of each maximum', async () => {
  const x = wholeNumbers('float32', [2, 5, 7, 8], 0, 3);
  await expectOperator('MaxPool', [x], { kernel_shape: [3, 2], pads: [1, 0, 1, 0] }, { results: 2, tolerance: 0 });
});

test.each([
  [[2, 3], { mode: 'nearest' }],
  [[1.7, 0.6], { mode: 'linear' }],
  [[2, 1], { mode: 'cubic', coordinate_transformation_mode: 'align_corners' }],
  [[0.3, 0.4], { mode: 'linear', antialias: 1 }],
])('a resize by %j with %j', async (factors, attributes) => {
  const operands = [randomTensor([2, 5, 11, 9], 2), null, floats(1, 1, ...factors)];
  await expectOperatorOnViews('Resize', operands, attributes, CHANNELS);
});

test.each(['nearest', 'linear'])('a %s resize of bytes', async (mode) => {
  const operands = [wholeNumbers('uint8', [1, 3, 5, 4], 0, 256), null, floats(1, 1, 2, 2)];
  await expectOperator('Resize', operands, { mode }, { tolerance: 0 });
});

test('overlapping windows add up', async () => {
  const operands = [randomTensor([2, 18, 20], 3), constant(list(9, 7)), constant(list(2, 3))];
  await expectOperatorOnViews('Col2Im', operands, { strides: [2, 1], dilations: [2, 1] });
});
