// The limits that SECURITY.md states, and large models below them.
import { expect, test } from '@jest/globals';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { isolatedEngine } from '../support/memory.mjs';
import { coded, SLOW_NET } from '../support/models.mjs';

const MIB = 2 ** 20;
const list = (...values) => ({ data: BigInt64Array.from(values, BigInt), shape: [values.length], dtype: 'int64' });
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const ONE = { x0: { shape: [1] } };

const chain = (length, node) => onnxModel({ inputs: ONE, nodes: times(length, node), outputs: [`x${length}`] });
const negations = (length) => chain(length, (i) => ['Neg', [`x${i}`], `x${i + 1}`]);

function nestedBranches(depth) {
  const leaf = { nodes: [['Neg', ['x0'], 'y']], outputs: ['y'] };
  let graph = leaf;
  for (let i = 0; i < depth; i++)
    graph = { nodes: [['If', ['c'], `y${i}`, { then_branch: graph, else_branch: leaf }]], outputs: [`y${i}`] };
  return onnxModel({ ...graph, inputs: { ...ONE, c: { shape: [], dtype: 'bool' } } });
}

const fromConstants = (shape, nodes, result) =>
  onnxModel({
    inputs: ONE,
    constants: { shape },
    nodes: [['ConstantOfShape', ['shape'], 'c0'], ...nodes, ['Add', ['x0', result], 'y']],
    outputs: ['y'],
  });

test.each([
  ['operators', () => negations(200_001), '200000 operators', 256],
  ['outputs', () => onnxModel({ inputs: ONE, nodes: [], outputs: times(10_001, () => 'x0') }), '10000 inputs', 32],
  ['axes', () => onnxModel({ inputs: { x: { shape: Array(9).fill(1) } }, nodes: [], outputs: ['x'] }), '8 dim', 8],
  ['bytes of a tensor', () => fromConstants(list(1e6, 1e6), [], 'c0'), '2 GiB', 8],
  ['elements than 64 bits count', () => fromConstants(list(2 ** 40, 2 ** 40), [], 'c0'), '64 bits', 8],
  ['nested subgraphs', () => nestedBranches(33), '32 deep', 8],
  [
    'doublings of a constant',
    () =>
      fromConstants(
        list(1000),
        times(40, (i) => ['Concat', [`c${i}`, `c${i}`], `c${i + 1}`, { axis: 0 }]),
        'c40',
      ),
    'constants grow',
    320,
  ],
  [
    'folded constants',
    () =>
      fromConstants(
        list(250_000),
        times(5000, (i) => ['Neg', [`c${i}`], `c${i + 1}`]),
        'c0',
      ),
    'constants grow',
    380,
  ],
])('too many %s are refused', async (_, make, words, mebibytes) => {
  const engine = await isolatedEngine();
  await expect(engine.load(make())).rejects.toEqual(coded(expect, 'LIMIT_EXCEEDED', words));
  expect(engine.heapBytes()).toBeLessThan(mebibytes * MIB);
});

test('subgraphs run at the deepest nesting', async () => {
  const session = await (await isolatedEngine()).load(nestedBranches(32));
  const outputs = await session.run({ x0: { data: [3], shape: [1] }, c: { data: [1], shape: [] } });
  expect(outputs.y31.at(0)).toBe(-3);
});

test.each([
  ['elementwise operators', negations, 3],
  ['reshapes', (n) => chain(n, (i) => ['Flatten', [`x${i}`], `x${i + 1}`, { axis: 0 }]), 3],
  ['transposes and sums', (n) => chain(n, (i) => [i % 2 ? 'Transpose' : 'Sum', [`x${i}`], `x${i + 1}`]), 3],
  ['reductions', (n) => chain(n, (i) => ['Softmax', [`x${i}`], `x${i + 1}`]), 1],
])('a chain of 50,000 %s runs', async (_, make, expected) => {
  const session = await (await isolatedEngine()).load(make(50_000));
  expect((await session.run({ x0: { data: [3], shape: [1] } })).x50000.data[0]).toBe(expected);
});

test('a weight with many readers is held once', async () => {
  const engine = await isolatedEngine();
  await engine.load(SLOW_NET);
  expect(engine.heapBytes()).toBeLessThan(16 * MIB);
});

test('a large model takes little more than twice its size while it loads', async () => {
  const [layers, width] = [24, 1024];
  const identity = new Float32Array(width * width).map((_, i) => i % (width + 1) === 0);
  const model = onnxModel({
    inputs: { x0: { shape: [1, width] } },
    constants: Object.fromEntries(times(layers, (i) => [`w${i}`, { data: identity, shape: [width, width] }])),
    nodes: times(layers, (i) => ['MatMul', [`x${i}`, `w${i}`], `x${i + 1}`]),
    outputs: [`x${layers}`],
  });
  const engine = await isolatedEngine();
  const session = await engine.load(model);
  expect(engine.heapBytes()).toBeLessThan(2.4 * model.length);
  const data = Float32Array.from({ length: width }, (_, i) => i);
  expect((await session.run({ x0: { data, shape: [1, width] } }))[`x${layers}`].at(0, 77)).toBe(77);
});

test('suppression among no boxes takes no time, however many classes there are', async () => {
  const none = (...shape) => ({ data: new Float32Array(0), shape });
  const inputs = { boxes: none(1, 0, 4), scores: none(1, 2e9, 0) };
  const nodes = [['NonMaxSuppression', ['boxes', 'scores', 'most'], 'y']];
  const model = onnxModel({ inputs, constants: { most: list(5) }, nodes, outputs: ['y'] });
  const session = await (await isolatedEngine()).load(model);
  expect((await session.run(inputs)).y.shape).toEqual([0, 3]);
});
