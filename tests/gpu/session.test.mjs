import { expect, jest, test } from '@jest/globals';
import { load } from 'ocellus';

import { dispatchesOf, expectSameOnGpu, gpu, newDevice } from '../support/gpu.mjs';
import {
  ARITHMETIC,
  arithmeticInputs,
  coded,
  CONV_NET,
  largestDifference,
  plainConvNet,
  randomTensor,
} from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const list = (...values) => ({ data: BigInt64Array.from(values, BigInt), shape: [values.length], dtype: 'int64' });

test('inputs A, B and A give three right answers', async () => {
  const session = await load(CONV_NET, { backend: 'webgpu', gpu });
  expect(session.info.backend).toBe('webgpu');
  for (const seed of [1, 2, 1]) {
    const x0 = randomTensor([1, 3, 9, 14], seed);
    expect(largestDifference((await session.run({ x0 })).x4.data, plainConvNet(x0).data)).toBeLessThan(1e-5);
  }
});

test('a run is one upload, one submit and one readback, and makes no buffer or bind group', async () => {
  const device = await newDevice();
  const session = await load(CONV_NET, { backend: 'webgpu', device });
  const inputs = { x0: randomTensor([1, 3, 8, 8], 1) };
  await session.run(inputs);
  const spies = [
    [device.queue, 'writeBuffer'],
    [device.queue, 'submit'],
    [device, 'createBuffer'],
    [device, 'createBindGroup'],
  ].map((where) => jest.spyOn(...where));
  await session.run(inputs);
  expect(spies.map(({ mock }) => mock.calls.length)).toEqual([1, 1, 0, 0]);
});

test('new input sizes reuse the shaders, and GPU memory levels off and is freed', async () => {
  const device = await newDevice();
  const live = new Set();
  const create = device.createBuffer.bind(device);
  device.createBuffer = (descriptor) => {
    const buffer = create(descriptor);
    const destroy = buffer.destroy.bind(buffer);
    live.add(Object.assign(buffer, { destroy: () => (live.delete(buffer), destroy()) }));
    return buffer;
  };
  const compile = jest.spyOn(device, 'createShaderModule');
  const session = await load(CONV_NET, { backend: 'webgpu', device });
  const history = [];
  for (let i = 0; i < 30; i++) {
    await session.run({ x0: randomTensor([1, 3, 8, 20 + (i % 10)], i) });
    history.push([compile.mock.calls.length, [...live].reduce((sum, { size }) => sum + size, 0)]);
  }
  // Rows whose length divides by four are written as vectors, so the first four widths see both shaders.
  expect(history[29][0]).toBe(history[3][0]);
  expect(history[29][1]).toBe(history[19][1]);
  await session.dispose();
  expect(live.size).toBe(0);
});

test('overlapping runs each get their own answer, although the caller reuses its arrays', async () => {
  const session = await load(ARITHMETIC, { backend: 'webgpu', gpu });
  const inputs = arithmeticInputs();
  const runs = [1, 2, 3, 4].map((a) => (inputs.a.data.fill(a), session.run(inputs)));
  inputs.a.data.fill(NaN);
  expect((await Promise.all(runs)).map(({ product }) => product.data[0])).toEqual([2, 6, 12, 20]);
  expect(() => session.runSync(inputs)).toThrow(coded(expect, 'INVALID_INPUT', 'runSync'));
});

test('what has no shader runs on the CPU in mid-graph, and the notes say so', async () => {
  const inputs = { x: { data: Float32Array.of(1, 2, 3, 5), shape: [2, 2] } };
  const nodes = [
    ['Neg', ['x'], 'a'],
    ['Det', ['a'], 'd'],
    ['Mul', ['a', 'd'], 'y'],
  ];
  const session = await load(onnxModel({ inputs, nodes, outputs: ['y'] }), { backend: 'webgpu', gpu });
  expect(largestDifference((await session.run(inputs)).y.data, [1, 2, 3, 5])).toBeLessThan(1e-6);
  expect(session.info.notes).toContain("These operators run on the CPU: 'Det_d'.");
  const { steps } = await session.profile(inputs);
  expect(steps.map(({ backend, kernel }) => `${backend} ${kernel}`)).toEqual([
    'webgpu elementwise',
    'webgpu submit',
    'cpu reference',
    'webgpu elementwise',
    'webgpu submit',
  ]);
  expect(dispatchesOf({ steps }).every(({ ms }) => ms > 0)).toBe(true);
});

test('token ids and a TopK head stay on the GPU', async () => {
  const inputs = { ids: list(3, 0, -1, 2) };
  const constants = { table: randomTensor([9, 12], 1), one: list(1), k: list(3) };
  const nodes = [
    ['Add', ['ids', 'one'], 'next'],
    ['Gather', ['table', 'next'], 'rows'],
    ['TopK', ['rows', 'k'], ['best', 'places']],
    ['Mul', ['places', 'k'], 'y'],
  ];
  await expectSameOnGpu(onnxModel({ inputs, constants, nodes, outputs: ['best', 'y'] }), inputs, { tolerance: 0 });
});

test('a float16 layer norm over values near 800 matches float32', async () => {
  // Multiples of 0.5, which float16 holds exactly, so that only the sums can differ.
  const noise = randomTensor([4, 512], 1, 20);
  const inputs = { x: { ...noise, data: noise.data.map((x) => 800 + Math.round(2 * x) / 2) } };
  const nodes = [
    ['Abs', ['x'], 'stored'],
    ['LayerNormalization', ['stored', 'scale'], 'y'],
    ['ReduceMean', ['stored'], 'mean'],
  ];
  const model = onnxModel({ inputs, constants: { scale: randomTensor([512], 2) }, nodes, outputs: ['y', 'mean'] });
  const device = await newDevice(...((await gpu.requestAdapter()).features.has('shader-f16') ? ['shader-f16'] : []));
  const compile = jest.spyOn(device, 'createShaderModule');
  const half = await (await load(model, { backend: 'webgpu', device, precision: 'float16' })).run(inputs);
  const full = await (await load(model, { backend: 'cpu' })).run(inputs);
  expect(compile.mock.calls.some(([{ code }]) => code.includes('enable f16'))).toBe(device.features.has('shader-f16'));
  expect(largestDifference(half.y.data, full.y.data)).toBeLessThan(1e-4);
  expect(half.mean.data[0]).toBeCloseTo(full.mean.data[0], 2);
});

test('float16 is no requirement', async () => {
  const session = await load(ARITHMETIC, { backend: 'webgpu', device: await newDevice(), precision: 'float16' });
  expect(session.info.notes.join()).toContain("lacks 'shader-f16'");
  expect((await session.run(arithmeticInputs())).product.data[0]).toBe(12);
});

const LARGE = onnxModel({
  inputs: { x: { shape: [1, 32, -1, -1] } },
  constants: { w: randomTensor([32, 32, 3, 3], 1) },
  nodes: [['Conv', ['x', 'w'], 'y']],
  outputs: ['y'],
});

const deviceCalled = async (description) =>
  Object.defineProperty(await newDevice(), 'adapterInfo', { value: { description } });

test('auto takes real hardware for a model that gains, and otherwise the CPU', async () => {
  const backendOf = async (model, description) =>
    (await load(model, { device: await deviceCalled(description) })).info.backend;
  expect(await backendOf(LARGE, 'Mali-G78')).toBe('webgpu');
  expect(await backendOf(LARGE, 'SwiftShader driver')).toBe('cpu');
  expect(await backendOf(ARITHMETIC, 'Mali-G78')).toBe('cpu');
});

test('auto asks for no adapter on behalf of a small model', async () => {
  const requestAdapter = jest.fn(async () => null);
  await load(ARITHMETIC, { gpu: { requestAdapter } });
  expect(requestAdapter).not.toHaveBeenCalled();
  await load(LARGE, { gpu: { requestAdapter } });
  expect(requestAdapter).toHaveBeenCalledTimes(1);
});

test('runSync moves a session to the CPU if auto took the GPU', async () => {
  const session = await load(LARGE, { device: await deviceCalled('Mali-G78'), worker: false });
  const inputs = { x: randomTensor([1, 32, 5, 6], 2) };
  const pending = session.run(inputs);
  expect(() => session.runSync(inputs)).toThrow(coded(expect, 'INVALID_INPUT', 'await'));
  const { y } = await pending;
  expect(largestDifference(session.runSync(inputs).y.data, y.data)).toBeLessThan(1e-4);
  expect(largestDifference((await session.run(inputs)).y.data, y.data)).toBeLessThan(1e-4);
});
