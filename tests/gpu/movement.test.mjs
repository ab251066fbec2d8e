import { expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../support/onnx.mjs';

const list = (...values) => ({ data: BigInt64Array.from(values, BigInt), shape: [values.length], dtype: 'int64' });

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
