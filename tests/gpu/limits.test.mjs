// Models that go past what a device with WebGPU's default limits can bind or dispatch at once.
import { expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { newDevice } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

async function run(model, inputs) {
  const plans = [];
  const telemetry = ({ name, data }) => name === 'plan' && plans.push(data);
  const session = await load(onnxModel({ inputs, ...model, outputs: ['y'] }), {
    backend: 'webgpu',
    device: await newDevice(),
    telemetry,
  });
  const { y } = await session.run(inputs);
  await session.dispose();
  return { y, plan: plans[0] };
}

const counting = (shape) => ({ shape, data: new Float32Array(shape.reduce((a, b) => a * b)).map((_, i) => i % 1009) });

test('a concatenation of 40 inputs', async () => {
  const inputs = Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`x${i}`, randomTensor([2, 1 + (i % 3)], i)]));
  const { y, plan } = await run({ nodes: [['Concat', Object.keys(inputs), 'y', { axis: 1 }]] }, inputs);
  const row = (i) =>
    Object.values(inputs).flatMap(({ data, shape }) => [...data.subarray(i * shape[1], (i + 1) * shape[1])]);
  expect([...y.data]).toEqual([...row(0), ...row(1)]);
  expect(plan.onCpu).toEqual([]);
});

test('a sum of 15 inputs', async () => {
  const inputs = Object.fromEntries(
    Array.from({ length: 15 }, (_, i) => [`x${i}`, { data: Float32Array.of(i, 1), shape: [2] }]),
  );
  expect([...(await run({ nodes: [['Sum', Object.keys(inputs), 'y']] }, inputs)).y.data]).toEqual([105, 15]);
});

test('more than 65,535 workgroups', async () => {
  const x = counting([65_537 * 64 + 5, 1]);
  const { y, plan } = await run({ nodes: [['Neg', ['x'], 'y']] }, { x });
  expect(y.data.findIndex((value, i) => value !== -x.data[i])).toBe(-1);
  expect(plan.kernels).toEqual(['elementwise']);
});

test('a 4000×3000 input, which is over 128 MiB', async () => {
  const x = counting([1, 3, 3000, 4000]);
  const constants = { w: { data: Float32Array.of(1, 2, 4), shape: [1, 3, 1, 1] } };
  const nodes = [
    ['Conv', ['x', 'w'], 'small', { strides: [100, 100] }],
    ['Concat', ['small', 'small'], 'y', { axis: 0 }],
  ];
  const { y } = await run({ constants, nodes }, { x });
  const expected = Array.from({ length: 30 * 40 }, (_, i) => {
    const pixel = Math.floor(i / 40) * 400_000 + (i % 40) * 100;
    return x.data[pixel] + 2 * x.data[pixel + 12e6] + 4 * x.data[pixel + 24e6];
  });
  expect([...y.data]).toEqual([...expected, ...expected]);
});

test('a tensor over 128 MiB in mid-graph', async () => {
  const [a, b] = [counting([6000, 1]), counting([6000])];
  const nodes = [
    ['Neg', ['a'], 'negative'],
    ['Add', ['negative', 'b'], 'large'],
    ['ReduceMax', ['large'], 'largest', { axes: [1] }],
    ['Neg', ['largest'], 'y'],
  ];
  const { y, plan } = await run({ nodes }, { a, b });
  expect(y.data.findIndex((value, i) => value !== a.data[i] - 1008)).toBe(-1);
  expect(plan.kernels).toHaveLength(2);
});

test('outputs that together are more than one buffer may hold', async () => {
  const inputs = { a: counting([4800, 1]), b: counting([4800]) };
  const outputs = ['Add', 'Sub', 'Mul'];
  const model = onnxModel({ inputs, nodes: outputs.map((type) => [type, ['a', 'b'], type]), outputs });
  const session = await load(model, { backend: 'webgpu', device: await newDevice() });
  const results = await session.run(inputs);
  const [a, b] = [inputs.a.data[4799], inputs.b.data[4000]];
  expect(outputs.map((name) => results[name].at(4799, 4000))).toEqual([a + b, a - b, a * b]);
  await session.dispose();
});
