import { test } from '@jest/globals';

import {
  expectInvalidInput,
  expectOperator,
  expectOperatorOnViews,
  list,
  operatorCase,
  tensorOf,
} from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';

const CHANNELS = { viewAxis: 1 };

test.each([
  ['linear', 'zeros', 0],
  ['nearest', 'reflection', 1],
  ['cubic', 'border', 0],
  ['cubic', 'reflection', 0],
])('a %s grid sample with the border %s', async (mode, border, corners) => {
  const attributes = { mode, padding_mode: border, align_corners: corners };
  const operands = [randomTensor([2, 5, 6, 7], 1), randomTensor([2, 4, 9, 2], 2, 2.5)];
  await expectOperator('GridSample', operands, attributes);
});

test('a grid sample of a volume, and of views', async () => {
  const operands = [randomTensor([2, 5, 3, 4, 6], 1), randomTensor([2, 2, 3, 5, 3], 2, 1.2)];
  await expectOperatorOnViews('GridSample', operands, {}, CHANNELS);
});

test('the ties and NaN of a grid fall as on the CPU', async () => {
  const points = [-0.5, 0, 0.5, 1, -1, NaN, 1e30, 0.25];
  const operands = [randomTensor([1, 1, 4, 4], 1), tensorOf('float32', points, [1, 1, 4, 2])];
  await expectOperator('GridSample', operands, { mode: 'nearest', padding_mode: 'border' }, { tolerance: 0 });
});

const IMAGES = randomTensor([2, 6, 9, 11], 3);
const BOXES = [0, 0, 6, 6, 1.3, 2.2, 12.5, 7.9, -3, -2, 2, 1, 4, 4, 4, 4];
const boxesOf = (values) => tensorOf('float32', values, [values.length / 4, 4]);
const SIZE = { output_height: 3, output_width: 2 };

test.each([
  {},
  { mode: 'max', sampling_ratio: 2, coordinate_transformation_mode: 'output_half_pixel' },
  { spatial_scale: { float: 0.7 } },
])('RoI align with %j', async (attributes) => {
  await expectOperatorOnViews(
    'RoiAlign',
    [IMAGES, boxesOf(BOXES), list(1, 0, 1, 0)],
    { ...SIZE, ...attributes },
    CHANNELS,
  );
});

test('RoI pooling', async () => {
  const boxes = tensorOf('float32', [1, 0, 0, 5, 5, 0, 1.5, 2.5, 14, 7], [2, 5]);
  await expectOperator('MaxRoiPool', [IMAGES, boxes], { pooled_shape: [3, 2] }, { tolerance: 0 });
});

test.each([
  [[0, 0, 1, 1], 2, /image/],
  [[0, 0, Infinity, 1], 0, /not finite/],
  [[0, 0, 1e9, 1], 0, /too many samples/],
])('the box %j in image %i fails the run', async (box, image, message) => {
  await expectInvalidInput(...operatorCase('RoiAlign', [IMAGES, boxesOf(box), list(image)], SIZE), message);
});
