import { expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import {
  constant,
  expectInvalidInput,
  expectOperator,
  expectOperatorOnViews,
  list,
  operatorCase,
  tensorOf,
  wholeNumbers,
} from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const EXACT = { tolerance: 0 };

test.each([
  ['Gather', [5003, 8], wholeNumbers('int64', [2, 7], -5003, 5003), { axis: 0 }],
  ['Gather', [4, 9, 2, 7], wholeNumbers('int32', [5], -9, 9), { axis: 1 }],
  ['Gather', [30, 11], wholeNumbers('int64', [2, 3], -11, 11), { axis: 1 }],
  ['GatherElements', [6, 9, 7], wholeNumbers('int32', [5, 4, 6], -9, 9), { axis: 1 }],
  ['GatherND', [3, 6, 6, 5], wholeNumbers('int64', [3, 4, 2], -6, 6), { batch_dims: 1 }],
])('%s from %j', async (type, shape, indices, attributes) => {
  await expectOperatorOnViews(type, [randomTensor(shape, 1), indices], attributes, EXACT);
});

test.each([
  ['float32', 'float32'],
  ['float32', 'float16'],
  ['int8', 'float32'],
  ['uint8', 'float32'],
])('rows of a large constant of %s, in %s', async (dtype, precision) => {
  const operands = [constant(wholeNumbers(dtype, [401, 12], -128, 128)), list(400, 0, -3, 77, 77)];
  await expectOperator('Gather', operands, {}, { ...EXACT, precision });
});

test('embeddings are looked up in the shader that adds them', async () => {
  const inputs = { ids: wholeNumbers('int64', [1, 9], 0, 900), kinds: wholeNumbers('int32', [1, 9], 0, 2) };
  const constants = { words: randomTensor([900, 10], 2), types: randomTensor([2, 10], 3) };
  const nodes = [
    ['Gather', ['words', 'ids'], 'a'],
    ['Gather', ['types', 'kinds'], 'b'],
    ['Add', ['a', 'b'], 'y'],
  ];
  expect(await expectSameOnGpu(onnxModel({ inputs, constants, nodes, outputs: ['y'] }), inputs)).toHaveLength(1);
});

test.each([5, -6, 2 ** 32, 1 - 2 ** 32])('the index %i fails the run', async (index) => {
  const x = randomTensor([5], 1);
  await expectInvalidInput(...operatorCase('Gather', [x, list(0, index)]), /Gather.*index is outside/);
  await expectInvalidInput(
    ...operatorCase('ScatterElements', [x, list(index), randomTensor([1], 2)]),
    /index is outside/,
  );
});

test.each([
  ['ScatterND', 'none', [7, 7, 9], [6, 1], [6, 7, 9]],
  ['ScatterND', 'add', [7, 7, 9], [300, 2], [300, 9]],
  ['ScatterElements', 'none', [7, 40], [90, 40], [90, 40]],
  ['ScatterElements', 'max', [7, 40], [9, 3], [9, 3]],
])('%s applies repeated indices in order: %s', async (type, reduction, shape, indices, updates) => {
  const operands = [randomTensor(shape, 1), wholeNumbers('int64', indices, -7, 7), randomTensor(updates, 2)];
  await expectOperatorOnViews(type, operands, { reduction }, { tolerance: 1e-6 });
});

test.each([
  ['float32', [2, 1000], 1, 5, 1],
  ['float32', [2, 1], 1, 1, 1],
  ['float32', [3, 300, 2], 1, 300, 0],
  ['int64', [2500], 0, 270, 1],
  ['int32', [4, 9], 0, 2, 0],
])('the top of %s %j keeps ties in order', async (dtype, shape, axis, k, largest) => {
  const operands = [wholeNumbers(dtype, shape, -50, 50), constant(list(k))];
  await expectOperatorOnViews('TopK', operands, { axis, largest }, { ...EXACT, results: 2 });
});

test('in a ranking NaN is the largest, the zeros tie, and int64 has all its bits', async () => {
  const floats = tensorOf('float32', [-0, 0, NaN, -Infinity, Infinity, -0, -1e-30, 3]);
  const longs = list(2 ** 31, -1, 2 ** 32, 5, -(2 ** 32), 2 ** 32 - 1, 0, -(2 ** 31) - 1);
  for (const x of [floats, longs]) await expectOperator('TopK', [x, constant(list(8))], {}, { ...EXACT, results: 2 });
});

test.each(['float32', 'int64'])('a range of %s that is too long to be a constant', async (dtype) => {
  const operands = [70_000, -500_000, -2].map((value) => constant(tensorOf(dtype, [value], [])));
  expect(await expectOperator('Range', operands, {}, EXACT)).toEqual(['range']);
});
