import { expect, test } from '@jest/globals';

import { expectOperator, expectOperatorOnViews, list, tensorOf } from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';

const OPSET = { opset: 24 };

/** Tensors of [batch, heads, sequence, depth]. */
const operandsOf = ({ batch = 1, heads = 2, stored = heads, queries, keys, depth = 8, valueDepth = depth }) => [
  randomTensor([batch, heads, queries, depth], 1, 2),
  randomTensor([batch, stored, keys, depth], 2, 2),
  randomTensor([batch, stored, keys, valueDepth], 3),
];

test.each([
  [{ batch: 2, queries: 7, keys: 131 }, {}],
  [{ heads: 6, stored: 2, queries: 70, keys: 70, depth: 5, valueDepth: 11 }, { is_causal: 1 }],
  [{ heads: 16, queries: 131, keys: 9 }, { softcap: { float: 2 } }],
  [{ heads: 1, queries: 2, keys: 5, depth: 260, valueDepth: 300 }, {}],
])('attention on %j with %j is one dispatch', async (sizes, attributes) => {
  const kernels = await expectOperator('Attention', operandsOf(sizes), attributes, OPSET);
  expect(kernels.filter((kernel) => kernel !== 'copy')).toEqual(['attention']);
});

test('heads are read where they lie, also in float16', async () => {
  const operands = [1, 2, 3].map((seed) => randomTensor([2, 9, 24], seed));
  const attributes = { q_num_heads: 3, kv_num_heads: 3 };
  expect(await expectOperator('Attention', operands, attributes, OPSET)).toEqual(['attention']);
  await expectOperatorOnViews('Attention', operands, attributes, OPSET);
});

test('masks broadcast, and may hide whole tiles and whole rows', async () => {
  const operands = operandsOf({ batch: 2, queries: 3, keys: 70 });
  const seen = Array.from({ length: 210 }, (_, i) => (i < 70 ? i > 65 : i < 140 && i % 3 === 0));
  await expectOperator('Attention', [...operands, tensorOf('bool', seen, [3, 70])], {}, OPSET);
  await expectOperator('Attention', [...operands, randomTensor([2, 1, 1, 70], 4, 50)], {}, OPSET);
});

test('the keys of a long cache are shared out, and those past its length are not read', async () => {
  const operands = operandsOf({ batch: 2, heads: 6, stored: 2, queries: 1, keys: 700 });
  for (const { data } of operands.slice(1)) data.fill(NaN, data.length - 8 * 600);
  const kernels = await expectOperator(
    'Attention',
    [...operands, randomTensor([1, 700], 4), null, null, list(700, 100)],
    {},
    OPSET,
  );
  expect(kernels.slice(-2)).toEqual(['attention', 'attention']);
});

test('a window slides over the keys', async () => {
  const attributes = { left_window_size: 5, right_window_size: 2 };
  await expectOperator('Attention', operandsOf({ queries: 75, keys: 75 }), attributes, { opset: 25 });
});
