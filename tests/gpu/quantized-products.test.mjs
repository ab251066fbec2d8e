import { describe, expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const ARRAYS = { uint8: Uint8Array, int8: Int8Array, int32: Int32Array };
const EXACTLY = { tolerance: 0 };

function integers(dtype, shape, seed, largest = 256) {
  return { dtype, shape, data: ARRAYS[dtype].from(randomTensor(shape, seed, largest).data) };
}

function scales(shape, seed, typical) {
  return { shape, data: randomTensor(shape, seed, 0.5).data.map((number) => (1 + number) * typical) };
}

/** One node of all the operands in their order, of which `x` and those in `computed` are inputs. */
function single(type, operands, { computed = [], ...attributes } = {}) {
  const pick = (isInput) =>
    Object.fromEntries(Object.entries(operands).filter(([name]) => ['x', ...computed].includes(name) === isInput));
  const nodes = [[type, Object.keys(operands), 'y', attributes]];
  return [onnxModel({ inputs: pick(true), constants: pick(false), nodes, outputs: ['y'] }), pick(true)];
}

const PADS = [1, 1, 1, 1];

describe('products of integers are exact', () => {
  test.each([
    ['uint8', 'uint8', [1, 3, 9, 8], [10, 3, 3, 3], { pads: PADS, strides: [2, 1] }, 'integer_conv'],
    ['int8', 'int8', [2, 21, 4, 5], [16, 21, 1, 1], {}, 'integer_conv'],
    ['uint8', 'int8', [1, 10, 5, 5], [14, 5, 2, 3], { pads: PADS, group: 2 }, 'integer_conv'],
    ['int8', 'int8', [1, 12, 6, 7], [12, 1, 3, 3], { pads: PADS, group: 12 }, 'depthwise'],
    ['uint8', 'uint8', [1, 3, 6, 7], [6, 1, 5, 2], { pads: PADS, group: 3 }, 'depthwise'],
  ])('QLinearConv of %s by %s, %j by %j', async (xType, weightType, shape, weightShape, attributes, kernel) => {
    const [outputs] = weightShape;
    const operands = {
      x: integers(xType, shape, 1),
      xScale: scales([], 2, 0.02),
      xZero: integers(xType, [], 3000),
      w: integers(weightType, weightShape, 4),
      wScale: scales([outputs], 5, 0.01),
      wZero: integers(weightType, [outputs], 6),
      yScale: scales([], 7, 0.4),
      yZero: { dtype: xType, shape: [], data: ARRAYS[xType].of(90) },
      bias: integers('int32', [outputs], 8, 20_000),
    };
    expect(await expectSameOnGpu(...single('QLinearConv', operands, attributes), EXACTLY)).toContain(kernel);
  });

  test.each([
    [[1, 75], [75, 9], []],
    [[2, 9, 30], [30, 41], ['xZero']],
    [
      [2, 5, 7],
      [2, 7, 6],
      ['w', 'wZero'],
    ],
  ])('MatMulInteger of %j by %j, with %j computed', async (shape, weightShape, computed) => {
    const operands = {
      x: integers('uint8', shape, 1),
      w: integers('int8', weightShape, 2),
      xZero: integers('uint8', [], 3000),
      wZero: integers('int8', weightShape.slice(-1), 4),
    };
    expect(await expectSameOnGpu(...single('MatMulInteger', operands, { computed }), EXACTLY)).toEqual([
      'integer_matmul',
    ]);
  });

  test('ConvInteger with computed weights, and sums that no float holds', async () => {
    const large = (shape, seed) => ({
      dtype: 'uint8',
      shape,
      data: integers('uint8', shape, seed).data.map((n) => n | 0xf0),
    });
    const operands = { x: large([1, 70, 4, 4], 1), w: large([5, 70, 3, 3], 2) };
    await expectSameOnGpu(...single('ConvInteger', operands, { computed: ['w'] }), EXACTLY);
  });

  test.each([[[11]], [[]]])(
    'sums that become floats get scales of %j, a bias and an epilogue in one dispatch',
    async (shape) => {
      const inputs = { x: integers('uint8', [6, 20], 1), xScale: scales([], 5, 1e-2) };
      const constants = {
        w: integers('int8', [20, 11], 2),
        wScale: scales(shape, 3, 1e-3),
        bias: randomTensor([11], 4),
      };
      const nodes = [
        ['Mul', ['xScale', 'wScale'], 'scale'],
        ['MatMulInteger', ['x', 'w'], 'sums'],
        ['Cast', ['sums'], 'floats', { to: 1 }],
        ['Mul', ['floats', 'scale'], 'scaled'],
        ['Add', ['scaled', 'bias'], 'biased'],
        ['Relu', ['biased'], 'y'],
      ];
      const model = onnxModel({ inputs, constants, nodes, outputs: ['y'] });
      expect(await expectSameOnGpu(model, inputs)).toEqual(['integer_matmul']);
    },
  );
});

describe.each([2, 4, 8])('weights of %i bits', (bits) => {
  function product(rows, K, N, computed) {
    const blocks = Math.ceil(K / 16);
    const operands = {
      x: randomTensor([rows, K], 1),
      codes: integers('uint8', [N, blocks, 2 * bits], 2),
      scales: scales([N * blocks], 3, 0.1),
      zeros: integers('uint8', [N * Math.ceil((blocks * bits) / 8)], 4),
    };
    return single('com.microsoft.MatMulNBits', operands, { K, N, bits, block_size: 16, computed });
  }

  test.each([
    [1, 200, 83],
    [13, 41, 404],
  ])('stay packed in a product of %i by %i by %i', async (...sizes) => {
    expect(await expectSameOnGpu(...product(...sizes))).toEqual(['packed_matmul']);
  });

  test('are unpacked if they are computed', async () => {
    expect(await expectSameOnGpu(...product(3, 39, 5, ['codes']))).toContain('unpack');
  });
});
