// A fault of the GPU ends its run with an error and an event, and the next run is right.
import { expect, jest, test } from '@jest/globals';
import { load } from 'ocellus';
import { compareBackends } from 'ocellus/inspect';

import { gpu, newDevice } from '../support/gpu.mjs';
import { ARITHMETIC, arithmeticInputs, coded } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const productOf = async (session, a) => (await session.run(arithmeticInputs(a))).product.data[0];

async function loadWatched(options) {
  const events = [];
  const telemetry = ({ kind, source, name }) => kind === 'status' && source === 'webgpu' && events.push(name);
  return { events, session: await load(ARITHMETIC, { backend: 'webgpu', telemetry, ...options }) };
}

/** A GPU that keeps a list of the devices that it gave out. */
function watchedGpu() {
  const devices = [];
  const requestAdapter = async () => {
    const adapter = await gpu.requestAdapter();
    const request = adapter.requestDevice.bind(adapter);
    adapter.requestDevice = async (descriptor) => devices[devices.push(await request(descriptor)) - 1];
    return adapter;
  };
  return { devices, requestAdapter };
}

/** The device's next encoders make an invalid call, so that nothing of their submits runs. */
function spoilEncoders(device, times) {
  const create = device.createCommandEncoder.bind(device);
  device.createCommandEncoder = () => {
    const encoder = create();
    if (times-- > 0) encoder.popDebugGroup();
    return encoder;
  };
}

test('no adapter is an error under webgpu, and the CPU under auto', async () => {
  const none = { requestAdapter: async () => null };
  await expect(load(ARITHMETIC, { backend: 'webgpu', gpu: none })).rejects.toEqual(
    coded(expect, 'BACKEND_UNAVAILABLE', 'no adapter'),
  );
  await expect(load(ARITHMETIC, { backend: 'webgpu' })).rejects.toEqual(
    coded(expect, 'BACKEND_UNAVAILABLE', "option 'gpu'"),
  );
  expect((await load(ARITHMETIC, { gpu: none })).info.backend).toBe('cpu');
});

test('a validation error never yields the results of the run before', async () => {
  const device = await newDevice();
  const { session, events } = await loadWatched({ device });
  expect(await productOf(session, 3)).toBe(12);
  spoilEncoders(device, 1);
  await expect(productOf(session, 4)).rejects.toEqual(coded(expect, 'BACKEND_UNAVAILABLE', 'the GPU failed'));
  expect(await productOf(session, 5)).toBe(30);
  expect(events).toEqual(['error']);
});

test('a GPU that keeps failing is given up for the CPU', async () => {
  const device = await newDevice();
  const { session, events } = await loadWatched({ device });
  spoilEncoders(device, Infinity);
  const outcomes = await Promise.allSettled([3, 4, 5].map((a) => productOf(session, a)));
  expect(outcomes.map(({ value }) => value)).toEqual([undefined, undefined, 30]);
  expect(events).toEqual(['error', 'error', 'moved-to-cpu']);
});

test('running out of memory is named', async () => {
  const device = await newDevice();
  const { session } = await loadWatched({ device });
  const pop = device.popErrorScope.bind(device);
  let popped = 0;
  // The scope for memory is the outermost of three.
  device.popErrorScope = () => pop().then(((n) => (error) => (n === 3 ? { message: 'full' } : error))(++popped));
  await expect(productOf(session, 3)).rejects.toEqual(coded(expect, 'OUT_OF_MEMORY', 'full'));
  expect(await productOf(session, 4)).toBe(20);
});

test.each(['between runs', 'during a run'])('a device of ours that is lost %s is replaced', async (when) => {
  const watched = watchedGpu();
  const { session, events } = await loadWatched({ gpu: watched });
  expect(await productOf(session, 3)).toBe(12);
  const running = when === 'during a run' && productOf(session, 4);
  watched.devices[0].destroy();
  if (running) await expect(running).rejects.toEqual(coded(expect, 'BACKEND_UNAVAILABLE', 'lost'));
  else await watched.devices[0].lost;
  expect(await productOf(session, 5)).toBe(30);
  expect([events, watched.devices.length]).toEqual([['device-lost'], 2]);
});

test("when the caller's device is lost, the session moves to the CPU", async () => {
  const device = await newDevice();
  const { session, events } = await loadWatched({ device });
  device.destroy();
  await device.lost;
  expect(await productOf(session, 5)).toBe(30);
  expect(events).toEqual(['device-lost', 'moved-to-cpu']);
});

test('a run that is aborted while the GPU works leaves the next one right', async () => {
  const device = await newDevice();
  const { session } = await loadWatched({ device });
  const controller = new AbortController();
  const submit = device.queue.submit.bind(device.queue);
  jest.spyOn(device.queue, 'submit').mockImplementationOnce((commands) => {
    submit(commands);
    queueMicrotask(() => controller.abort('enough'));
  });
  const aborted = session.run(arithmeticInputs(3), { signal: controller.signal });
  const next = productOf(session, 4);
  await expect(aborted).rejects.toBe('enough');
  expect(await next).toBe(20);
});

test('one call names the first operator that a faulty driver gets wrong', async () => {
  const device = await newDevice();
  const create = device.createShaderModule.bind(device);
  device.createShaderModule = ({ code }) => create({ code: code.replace('return floor(a);', 'return ceil(a);') });
  const inputs = { x: { data: Float32Array.of(0.5, 1.5, 2.5), shape: [3] } };
  const types = ['Neg', 'Abs', 'Exp', 'Floor', 'Sqrt', 'Neg'];
  const nodes = types.map((type, i) => [type, [i === 0 ? 'x' : `y${i - 1}`], `y${i}`]);
  const model = onnxModel({ inputs, nodes, outputs: ['y5'] });
  expect(await compareBackends(model, inputs, { gpu })).toBeUndefined();
  expect(await compareBackends(model, inputs, { device })).toMatchObject({ node: "Floor 'Floor_y3'" });
});

test('a device in compatibility mode is refused with the limits that it lacks', async () => {
  const device = await (await gpu.requestAdapter({ featureLevel: 'compatibility' })).requestDevice();
  await expect(load(ARITHMETIC, { backend: 'webgpu', device })).rejects.toEqual(
    coded(expect, 'BACKEND_UNAVAILABLE', 'maxComputeWorkgroupSizeX'),
  );
});

test('whole quotients are exact on a GPU that divides by a reciprocal', async () => {
  const device = await newDevice();
  const create = device.createShaderModule.bind(device);
  const reciprocal = 'let q = a * bitcast<f32>(bitcast<i32>(1 / b) - 1)';
  const compile = jest.fn(({ code }) => create({ code: code.replace('let q = a / b', reciprocal) }));
  device.createShaderModule = compile;
  const numbers = (factor) => ({ data: Float32Array.from({ length: 200 }, (_, i) => factor * (i + 1)), shape: [200] });
  const inputs = { a: numbers(7), b: numbers(1) };
  const nodes = [
    ['Div', ['a', 'b'], 'q'],
    ['Floor', ['q'], 'y'],
  ];
  const session = await load(onnxModel({ inputs, nodes, outputs: ['y'] }), { backend: 'webgpu', device });
  expect(new Set((await session.run(inputs)).y.data)).toEqual(new Set([7]));
  expect(compile.mock.calls[0][0].code).toContain('let q = a / b');
});
