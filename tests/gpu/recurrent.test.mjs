import { test } from '@jest/globals';

import {
  constant,
  expectInvalidInput,
  expectOperator,
  expectOperatorOnViews,
  operatorCase,
  tensorOf,
} from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };

/** The input, and constant weights and biases. */
function operandsOf(type, { size, directions = 1, steps = 4, batch = 3 }) {
  const width = GATES[type] * size;
  const constants = [
    [directions, width, 5],
    [directions, width, size],
    [directions, 2 * width],
  ];
  const scale = 1 / Math.sqrt(size);
  return [
    randomTensor([steps, batch, 5], 1),
    ...constants.map((shape, i) => constant(randomTensor(shape, i + 2, scale))),
  ];
}

test.each([
  ['RNN', { size: 261 }, { direction: 'reverse' }],
  ['GRU', { size: 7, directions: 2 }, { direction: 'bidirectional' }],
  ['GRU', { size: 20 }, { linear_before_reset: 1, clip: { float: 0.5 } }],
  ['LSTM', { size: 9 }, { input_forget: 1 }],
])('%s of %j with %j', async (type, sizes, attributes) => {
  const all = { hidden_size: sizes.size, ...attributes };
  await expectOperatorOnViews(type, operandsOf(type, sizes), all, { results: 2 });
});

test('an LSTM takes and gives its state, and has peepholes', async () => {
  const state = [randomTensor([1, 3, 6], 5), randomTensor([1, 3, 6], 6)];
  const operands = [...operandsOf('LSTM', { size: 6 }), null, ...state, constant(randomTensor([1, 18], 7))];
  await expectOperator('LSTM', operands, { hidden_size: 6 }, { results: 3 });
});

test('sequences have lengths of their own, which are checked, and weights may be inputs', async () => {
  const operands = operandsOf('GRU', { size: 6, directions: 2 }).with(2, randomTensor([2, 18, 6], 8));
  const attributes = { hidden_size: 6, direction: 'bidirectional' };
  const withLengths = (...lengths) => [...operands, tensorOf('int32', lengths), randomTensor([2, 3, 6], 9)];
  await expectOperator('GRU', withLengths(4, 0, 2), attributes, { results: 2 });
  await expectInvalidInput(...operatorCase('GRU', withLengths(4, 5, 2), attributes), /sequence length/);
});
