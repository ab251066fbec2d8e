import { describe, expect, test } from '@jest/globals';

import { tensorOf } from '../support/gpu-operators.mjs';
import { expectSameOnGpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { ELEMENT_TYPES, onnxModel } from '../../scripts/onnx-writer.mjs';

/** One output for each operator, so that each is compared by itself. */
async function expectSameForEach(operators, inputs, tolerance) {
  const nodes = operators.map(([type, names, attributes], i) => [type, [...names], `y${i}`, attributes]);
  const model = onnxModel({ inputs, nodes, outputs: nodes.map((node) => node[2]), opset: 21 });
  expect(new Set(await expectSameOnGpu(model, inputs, { tolerance }))).toEqual(new Set(['elementwise']));
}

const unary = (names) => names.split(' ').map((type) => [type, 'a']);
const binary = (names) => names.split(' ').map((type) => [type, 'ab']);
const casts = Object.values(ELEMENT_TYPES)
  .filter((to) => to !== ELEMENT_TYPES.int4)
  .map((to) => ['Cast', 'a', { to }]);

describe.each([1e-3, 0.9, 30])('floats up to %d', (scale) => {
  const a = randomTensor([3, 7], 1, scale);
  const positive = { ...a, data: a.data.map(Math.abs) };

  test('functions of any number', () =>
    expectSameForEach(
      [
        ...unary(
          'Abs Neg Sign Floor Ceil Round Exp Sin Cos Tan Atan Sinh Cosh Tanh Asinh Sigmoid Erf Softplus Gelu HardSwish Mish',
        ),
        ...binary('Add Sub Mul Div Min Max PRelu Less LessOrEqual Equal'),
        ['Gelu', 'a', { approximate: 'tanh' }],
        ['Mod', 'ab', { fmod: 1 }],
      ],
      { a, b: randomTensor([3, 7], 2) },
      1e-5,
    ));

  test('functions with a domain', async () => {
    await expectSameForEach([...unary('Sqrt Log'), ['Pow', 'ab']], { a: positive, b: randomTensor([7], 2, 3) }, 1e-5);
    const inRange = scale < 1 ? unary('Asin Acos Atanh') : unary('Acosh');
    await expectSameForEach(inRange, { a: scale < 1 ? a : { ...a, data: positive.data.map((x) => x + 1) } }, 1e-5);
  });
});

test('NaN, infinities and negative bases', async () => {
  const a = tensorOf('float32', [NaN, Infinity, -Infinity, 1, -2, -2, 0, 0]);
  const b = tensorOf('float32', [1, 2, 3, NaN, 3, 0.5, 0, 2]);
  await expectSameForEach([...unary('IsNaN IsInf Relu Sigmoid Tanh'), ...binary('Min Max Equal Pow')], { a, b }, 1e-6);
});

test('casts of floats', () =>
  expectSameForEach(
    casts,
    { a: tensorOf('float32', [0, -0, 0.7, -1.5, 100.3, 2049, 65520, 1e-7, -3e9, 1e30, NaN]) },
    0,
  ));

test.each([
  ['int8', [-128, -7, -1, 0, 1, 5, 127]],
  ['uint8', [0, 1, 7, 128, 255]],
  ['int32', [-(2 ** 31), -70000, -1, 0, 3, 2 ** 31 - 1]],
  ['int64', [-(2n ** 63n), -(2n ** 32n), -7n, -1n, 0n, 3n, 2n ** 32n - 1n, 2n ** 53n + 1n, 2n ** 63n - 1n]],
])('%s is exact for all pairs of its awkward values', (dtype, values) =>
  expectSameForEach(
    [
      ...unary('Abs Neg Sign BitwiseNot'),
      ...binary('Add Sub Mul Div Mod Min Max Less LessOrEqual Equal BitwiseAnd BitwiseXor'),
      ['Mod', 'ab', { fmod: 1 }],
      ...casts,
    ],
    { a: tensorOf(dtype, values, [values.length, 1]), b: tensorOf(dtype, values) },
    0,
  ),
);

test.each([
  [
    [2, 3, 8],
    [3, 1],
  ],
  [
    [2, 1, 5, 3],
    [4, 1, 3],
  ],
  [[], [6]],
  [
    [2, 3, 4, 1],
    [2, 1, 4, 6],
  ],
])('%j broadcasts with %j, in one dispatch with what feeds it', async (first, second) => {
  const inputs = { a: randomTensor(first, 3), b: randomTensor(second, 4) };
  const nodes = [
    ['Exp', ['b'], 'e'],
    ['Less', ['a', 'b'], 'less'],
    ['Where', ['less', 'a', 'e'], 'y'],
  ];
  expect(await expectSameOnGpu(onnxModel({ inputs, nodes, outputs: ['y'] }), inputs)).toHaveLength(1);
});
