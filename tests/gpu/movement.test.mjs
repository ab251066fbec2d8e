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
  ['Transpose', [], { perm: [2, 0, 1] }],
  ['Slice', [list(-1, 1), list(-9, 7), list(0, 2), list(-1, 2)]],
  ['Pad', [list(1, 0, 2, 0, 3, 1)]],
  ['Pad', [list(1, 2, 2, 0, 3, 1)], { mode: 'reflect' }],
  ['Tile', [list(2, 1, 3)]],
  ['Expand', [list(2, 1, 1, 1)]],
])('%s copies in one dispatch', async (type, lists, attributes = {}) => {
  const inputs = { x: randomTensor([3, 5, 7], 1) };
  const constants = { ...lists };
  const model = onnxModel({
    inputs,
    constants,
    nodes: [[type, ['x', ...Object.keys(constants)], 'y', attributes]],
    outputs: ['y'],
  });
  expect(await expectSameOnGpu(model, inputs, { tolerance: 0 })).toHaveLength(1);
});

test('a shader may read and write parts of one buffer', async () => {
  const inputs = { x: randomTensor([6, 8], 2) };
  const nodes = [
    ['Neg', ['x'], 'a'],
    ['Mul', ['a', 'x'], 'b'],
    ['Add', ['a', 'b'], 'c'],
    ['Concat', ['a', 'b', 'c'], 'y', { axis: 1 }],
  ];
  expect(await expectSameOnGpu(onnxModel({ inputs, nodes, outputs: ['y'] }), inputs)).not.toContain('copy');
});

test.each([
  ['Transpose', [], { perm: [1, 0, 2] }],
  ['Slice', [list(1, 4), list(5, 12), list(0, 2), list(2, 1)]],
  ['Pad', [list(2, -1, 4, 0, 3, 3), tensorOf('float32', [7], [])]],
  ['Pad', [list(0, 0, -4, 0, 0, 9)]],
  ['Pad', [list(1, 2, 0, 2, 3, 0)], { mode: 'reflect' }],
  ['Tile', [list(2, 3, 1)]],
])('%s moves whole vectors, and the ends of rows', async (type, lists, attributes = {}) => {
  await expectOperator(type, [randomTensor([5, 6, 13], 3), ...lists.map(constant)], attributes, { tolerance: 0 });
  await expectOperatorOnViews(type, [randomTensor([5, 6, 12], 3), ...lists.map(constant)], attributes);
});

test('a transpose, a pool and a pad happen in the shader that reads them', async () => {
  const inputs = { x: randomTensor([1, 6, 8, 10], 4), z: randomTensor([1, 11, 4, 5], 5) };
  const nodes = [
    ['MaxPool', ['x'], 'pooled', { kernel_shape: [2, 2], strides: [2, 2] }],
    ['Pad', ['pooled', 'pads'], 'padded'],
    ['Add', ['padded', 'z'], 'y'],
  ];
  const model = onnxModel({ inputs, constants: { pads: list(0, 0, 0, 0, 0, 5, 0, 0) }, nodes, outputs: ['y'] });
  expect(await expectSameOnGpu(model, inputs)).toHaveLength(1);
});

test.each([
  ['float32', 6],
  ['int32', 1],
  ['int8', 2],
])('the bits of %s become another type', async (dtype, to) => {
  const x =
    dtype === 'int32' ? tensorOf(dtype, [0x3f800000, 0x40490fdb, -0x40000000]) : wholeNumbers(dtype, [3, 5], -99, 99);
  await expectOperator('BitCast', [x], { to }, { opset: 26, tolerance: 0 });
});
