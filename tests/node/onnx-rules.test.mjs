// Rules of the ONNX specification that its operator tests leave out.
import { expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { onnxModel } from '../../scripts/onnx-writer.mjs';

const floats = (shape, ...values) => ({ shape, data: Float32Array.from(values) });
const count = (value) => ({ shape: [], dtype: 'int64', data: BigInt64Array.of(BigInt(value)) });

async function resultOf(graph) {
  const { y } = await (await load(onnxModel({ ...graph, outputs: ['y'] }))).run(graph.inputs);
  return { shape: y.shape, data: [...y.data] };
}

/** Its body carries `v`, and scans `slice`. */
const loopOver = (counterShape, node, slice) => ({
  body: {
    inputs: { i: { shape: counterShape, dtype: 'int64' }, c: { shape: [], dtype: 'bool' }, v: { shape: [2, 1] } },
    nodes: [node],
    outputs: ['c', 'v', slice],
  },
});

test.each([
  [0, [0, 0]],
  [2, [-2, -4]],
])('a loop of %i iterations stacks slices of the declared shape', async (iterations, data) => {
  const nodes = [
    ['Loop', ['n', '', 'x'], ['last', 'all'], loopOver([], ['Neg', ['v'], 's'], ['s', { shape: [2, 1] }])],
    ['ReduceSum', ['all'], 'y', { axes: [0], keepdims: 0 }],
  ];
  const inputs = { n: count(iterations), x: floats([2, 1], 1, 2) };
  expect(await resultOf({ opset: 11, inputs, nodes })).toEqual({ shape: [2, 1], data });
});

test('a body may declare its iteration number as a list of one', async () => {
  const nodes = [['Loop', ['n', '', 'x'], ['last', 'y'], loopOver([1], ['Gather', ['v', 'i'], 's'], 's')]];
  const inputs = { n: count(2), x: floats([2, 1], 5, 6) };
  expect(await resultOf({ inputs, nodes })).toEqual({ shape: [2, 1, 1], data: [5, 6] });
});

test('a branch reads 4-bit weights from outside', async () => {
  const branch = { nodes: [['DequantizeLinear', ['w', 'scale'], 'z']], outputs: ['z'] };
  const result = await resultOf({
    opset: 21,
    inputs: { c: { shape: [], dtype: 'bool', data: Uint8Array.of(1) } },
    constants: { w: { shape: [3], dtype: 'int4', data: Uint8Array.of(0xe1, 0x03) }, scale: floats([], 0.5) },
    nodes: [['If', ['c'], 'y', { then_branch: branch, else_branch: branch }]],
  });
  expect(result.data).toEqual([0.5, -1, 1.5]);
});

test('outputs with empty names do not make BatchNormalization train', async () => {
  const result = await resultOf({
    opset: 9,
    inputs: { x: floats([2, 1], 1, 3) },
    constants: { one: floats([1], 1), zero: floats([1], 0) },
    nodes: [
      ['BatchNormalization', ['x', 'one', 'zero', 'zero', 'one'], ['y', '', '', '', ''], { epsilon: { float: 0 } }],
    ],
  });
  expect(result.data).toEqual([1, 3]);
});
