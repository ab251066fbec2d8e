import { expect, test } from '@jest/globals';
import { graphText } from 'ocellus/inspect';

import { expectSameOnGpu } from '../support/gpu.mjs';
import { expectOperator, expectOperatorOnViews, tensorOf, wholeNumbers } from '../support/gpu-operators.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const EXACT = { tolerance: 0 };
const scalar = (dtype, value) => tensorOf(dtype, [value], []);

test.each([0.1, 0.37, 3])('numbers beside the ties of the scale %d round as on the CPU', async (scale) => {
  const ties = Float32Array.from({ length: 900 }, (_, i) => (Math.floor(i / 3) - 149.5) * Math.fround(scale));
  const bits = new Int32Array(ties.buffer);
  bits.forEach((word, i) => (bits[i] = word + (i % 3) - 1));
  const x = tensorOf('float32', [...ties, NaN, Infinity, -Infinity, 0]);
  await expectOperator('QuantizeLinear', [x, scalar('float32', scale), scalar('int8', -3)], {}, EXACT);
});

test.each([1, 2])('scales and zero points for each position of axis %i', async (axis) => {
  const shape = [9, 6, 7];
  const scaling = [wholeNumbers('float32', [shape[axis]], 1, 9), wholeNumbers('uint8', [shape[axis]], 40, 60)];
  await expectOperatorOnViews('QuantizeLinear', [wholeNumbers('float32', shape, -60, 60), ...scaling], { axis }, EXACT);
  await expectOperatorOnViews('DequantizeLinear', [wholeNumbers('uint8', shape, 0, 256), ...scaling], { axis }, EXACT);
});

test.each([[[7, 9]], [[3, 50_001]]])('a scaling is chosen for %j', async (shape) => {
  await expectOperator('DynamicQuantizeLinear', [randomTensor(shape, 2, 7)], {}, { ...EXACT, results: 3 });
});

test.each([
  ['integer_arithmetic', 'Add', ['a', 'b'], {}],
  ['integer_arithmetic', 'Mul', ['a', 'b'], {}],
  ['look_up', 'Sigmoid', ['a'], {}],
  ['pool', 'AveragePool', ['a'], { kernel_shape: [3, 2], pads: [1, 0, 1, 0] }],
  ['pool', 'MaxPool', ['a'], { kernel_shape: [2, 2] }],
  ['reduce', 'AveragePool', ['a'], { kernel_shape: [6, 5] }],
])('%s runs a quantised %s', async (kernel, type, operands, attributes) => {
  const inputs = { x: wholeNumbers('int8', [2, 7, 6, 5], -128, 128), z: wholeNumbers('int8', [7, 1, 5], -128, 128, 2) };
  const constants = { scale: scalar('float32', 0.05), other: scalar('float32', 0.021), zero: scalar('int8', 9) };
  const nodes = [
    ['DequantizeLinear', ['x', 'scale', 'zero'], 'a'],
    ['DequantizeLinear', ['z', 'other', 'zero'], 'b'],
    [type, operands, 'c', attributes],
    ['QuantizeLinear', ['c', 'scale', 'zero'], 'y'],
  ];
  const model = onnxModel({ inputs, constants, nodes, outputs: ['y'] });
  expect(await graphText(model)).toMatch(kernel === 'pool' || kernel === 'reduce' ? 'integer_pool' : kernel);
  await expectSameOnGpu(model, inputs, EXACT);
});
