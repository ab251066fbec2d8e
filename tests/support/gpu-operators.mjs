// Differential tests of single ONNX operators on the GPU.
import { expect } from '@jest/globals';
import { load } from 'ocellus';

import { expectSameOnGpu, gpu } from './gpu.mjs';
import { ARRAYS, randomTensor } from './models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

export const tensorOf = (dtype, values, shape = [values.length]) => ({
  dtype,
  shape,
  data: ARRAYS[dtype].from(values, dtype === 'int64' ? BigInt : Number),
});

export const list = (...values) => tensorOf('int64', values);

/** Seeded whole numbers from `least` up to `end`. They have many ties, and float16 holds small ones exactly. */
export function wholeNumbers(dtype, shape, least, end, seed = 1) {
  const values = Array.from(randomTensor(shape, seed).data, (x) => Math.floor(least + ((x + 1) / 2) * (end - least)));
  return tensorOf(dtype, values, shape);
}

/** Marks an operand as part of the model. */
export const constant = (tensor) => ({ ...tensor, isConstant: true });

/** The model and inputs for one node. An operand that is null is left out. */
export function operatorCase(type, operands, attributes = {}, { results = 1, opset = 20, viewAxis } = {}) {
  const [inputs, constants] = [{}, {}];
  const names = operands.map((operand, i) => (operand ? `x${i}` : ''));
  for (const [i, operand] of operands.entries()) {
    const { isConstant, ...tensor } = operand ?? {};
    if (operand) (isConstant ? constants : inputs)[names[i]] = tensor;
  }
  const outputs = Array.from({ length: results }, (_, i) => `y${i}`);
  if (viewAxis === undefined) {
    return [onnxModel({ opset, inputs, constants, nodes: [[type, names, outputs, attributes]], outputs }), inputs];
  }
  const nodes = [
    ['Concat', ['x0', 'x0'], 'twice', { axis: viewAxis }],
    ['Split', ['twice'], ['unused', 'view'], { axis: viewAxis, num_outputs: 2 }],
    [type, ['view', ...names.slice(1)], outputs.with(0, 'part'), attributes],
    ['Concat', ['part', 'part'], 'whole', { axis: viewAxis }],
    ['Add', ['whole', 'whole'], 'y0'],
  ];
  return [onnxModel({ opset, inputs, constants, nodes, outputs }), inputs];
}

/** Gives the kernel of each dispatch. */
export const expectOperator = (type, operands, attributes, options = {}) =>
  expectSameOnGpu(...operatorCase(type, operands, attributes, options), options);

/** The same where the first operand and the first result are parts of wider tensors: in float32, and then in float16. */
export async function expectOperatorOnViews(type, operands, attributes, options = {}) {
  await expectOperator(type, operands, attributes, { viewAxis: -1, ...options });
  await expectOperator(type, operands, attributes, { viewAxis: -1, ...options, precision: 'float16', tolerance: 3e-3 });
}

export async function expectInvalidInput(model, inputs, message) {
  const session = await load(model, { backend: 'webgpu', gpu, threads: 1 });
  try {
    await expect(session.run(inputs)).rejects.toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringMatching(message),
    });
  } finally {
    await session.dispose();
  }
}
