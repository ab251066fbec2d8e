import { expect, test } from '@jest/globals';

import { expectSameOnGpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

function product(type, shape, weightShape, { computed, ...attributes }) {
  const weight = { w: randomTensor(weightShape, 2) };
  const inputs = { x: randomTensor(shape, 1), ...(computed && weight) };
  const nodes = [[type, ['x', 'w'], 'y', attributes]];
  return [onnxModel({ inputs, constants: computed ? {} : weight, nodes, outputs: ['y'] }), inputs];
}

test.each([
  ['MatMul', [1, 1], [1, 1], { computed: true }, 'small product'],
  ['Gemm', [1, 131], [22, 131], { transB: 1 }, 'small product'],
  ['MatMul', [1, 67], [67, 230], {}, 'small product'],
  ['MatMul', [1, 701], [701, 67], {}, 'matmul'],
  ['Gemm', [2, 90], [301, 90], { transB: 1 }, 'matmul'],
  ['MatMul', [3, 5, 260], [260, 36], {}, 'matmul'],
  // Eight rows for each thread.
  ['MatMul', [203, 330], [330, 510], {}, 'matmul'],
  ['MatMul', [1031, 9], [9, 3], {}, 'matmul'],
  ['MatMul', [37, 30], [30, 131], { computed: true }, 'matmul'],
  ['Gemm', [19, 23], [10, 23], { transB: 1, computed: true }, 'matmul'],
  ['MatMul', [2, 1, 7, 12], [3, 12, 8], { computed: true }, 'matmul'],
  ['MatMul', [3, 5, 6], [2, 1, 6, 7], {}, 'matmul'],
  ['MatMul', [1, 9], [4, 9, 5], { computed: true }, 'matmul'],
])('%s of %j and %j with %j', async (type, shape, weightShape, attributes, kernel) => {
  expect(await expectSameOnGpu(...product(type, shape, weightShape, attributes))).toEqual([kernel]);
});

// The tiling is in uniforms, so these take few pipelines.
test.each([
  ['float32', 1e-5],
  ['float16', 1e-3],
])('seeded sizes from one to thousands, in %s', async (precision, tolerance) => {
  const exponents = randomTensor([3 * 40], 7).data;
  for (let i = 0; i < exponents.length; i += 3) {
    const [rows, depth, columns] = Array.from(exponents.subarray(i, i + 3), (x) => Math.round(45 ** (x + 1)));
    if (rows * depth * columns > 4e6) continue;
    await expectSameOnGpu(...product('MatMul', [rows, depth], [depth, columns], {}), { precision, tolerance });
  }
});
