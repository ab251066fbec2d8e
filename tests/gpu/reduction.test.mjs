import { expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import {
  constant,
  expectOperator,
  expectOperatorOnViews,
  list,
  tensorOf,
  wholeNumbers,
} from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

test.each([
  ['ReduceSum', [3, 5, 7], [2]],
  ['ReduceMean', [2, 37, 11, 6], [1, 2]],
  ['ReduceMax', [4, 3, 5, 9], [0, 2]],
  ['ReduceMin', [6, 5, 70], [0, 2]],
  ['ReduceProd', [50, 3, 2], [1]],
])('%s of %j along %j', async (type, shape, axes) => {
  const operands = [randomTensor(shape, 1), constant(list(...axes))];
  await expectOperator(type, operands);
  await expectOperatorOnViews(type, operands);
});

test.each([[[1]], [[0, 1]]])('few long lines are shared out among workgroups: %j', async (axes) => {
  const x = wholeNumbers('float32', axes.length === 1 ? [2, 35_001, 5] : [2, 70_001], -9, 99);
  expect(await expectOperator('ReduceMean', [x, constant(list(...axes))])).toEqual(['reduce', 'reduce']);
});

test('a global pool of a large image has a last segment and a last workgroup that are not full', async () => {
  await expectOperator('ReduceMax', [randomTensor([1, 61, 67, 70], 2), constant(list(1, 2))], {}, { tolerance: 0 });
});

test.each([
  ['ReduceSum', 'int64', 2 ** 45],
  ['ReduceMin', 'int64', 2 ** 45],
  ['ReduceMean', 'int32', 2 ** 31],
  ['ReduceMax', 'int8', 128],
])('%s of %s is exact', async (type, dtype, end) => {
  await expectOperator(type, [wholeNumbers(dtype, [5, 19], -end, end), constant(list(1))], {}, { tolerance: 0 });
});

test('NaN wins no maximum', async () => {
  const x = tensorOf('float32', [1, NaN, 3, NaN, 2, 5, -Infinity, -Infinity, -Infinity], [3, 3]);
  await expectOperator('ReduceMax', [x, constant(list(1))], {}, { tolerance: 0 });
  await expectOperator('ArgMax', [x], { axis: 1 }, { tolerance: 0 });
});

test.each([
  ['ArgMax', 'float32', { axis: 2 }],
  ['ArgMin', 'int32', { axis: 1, select_last_index: 1 }],
  ['ArgMax', 'int64', { axis: 2, select_last_index: 1 }],
])('%s of %s settles ties by position: %j', async (type, dtype, attributes) => {
  await expectOperatorOnViews(type, [wholeNumbers(dtype, [3, 21, 45], -4, 5)], attributes, { tolerance: 0 });
});

test.each([
  [[3, 1001], 1],
  [[70, 2], 1],
  [[2, 19, 3, 7], 1],
])('softmax of %j along %i', async (shape, axis) => {
  await expectOperatorOnViews('Softmax', [wholeNumbers('float32', shape, 90, 100)], { axis });
});

test.each([
  ['LayerNormalization', [5, 384], 1],
  ['LayerNormalization', [3, 10, 13], 1],
  ['RMSNormalization', [7, 66], 1],
])('%s of %j is right for values near 800', async (type, shape, axis) => {
  const vectors = (type === 'RMSNormalization' ? [2] : [2, 3]).map((seed) =>
    constant(randomTensor(shape.slice(axis), seed)),
  );
  const operands = [wholeNumbers('float32', shape, 795, 805), ...vectors];
  await expectOperatorOnViews(type, operands, { axis }, { opset: 23, tolerance: 5e-5 });
});

test('a residual sum happens in its layer norm', async () => {
  const inputs = { a: randomTensor([9, 50], 1), b: randomTensor([9, 50], 2) };
  const nodes = [
    ['Add', ['a', 'b'], 'sum'],
    ['LayerNormalization', ['sum', 'scale'], 'y'],
  ];
  const model = onnxModel({ inputs, constants: { scale: randomTensor([50], 3) }, nodes, outputs: ['y'] });
  expect(await expectSameOnGpu(model, inputs)).toEqual(['layer_norm']);
});

test.each([
  ['float32', [3, 301], 1, {}],
  ['int64', [70, 5], 0, { exclusive: 1, reverse: 1 }],
  ['int32', [4, 9, 11], 1, { reverse: 1 }],
])('running sums of %s %j along %i', async (dtype, shape, axis, attributes) => {
  const operands = [wholeNumbers(dtype, shape, -5, 6), constant(tensorOf('int64', [axis], []))];
  await expectOperatorOnViews('CumSum', operands, attributes, { tolerance: 0 });
});
