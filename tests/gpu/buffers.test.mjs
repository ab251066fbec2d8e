// Inputs and outputs that are buffers of the caller's device.
import { describe, expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { bufferOf, contentsOf, gpu, newDevice, watch } from '../support/gpu.mjs';
import { coded } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const device = await newDevice();
const { during, live } = watch(device);
const open = (model, options) => load(onnxModel(model), { backend: 'webgpu', device, threads: 1, ...options });
const floats = (...values) => bufferOf(device, Float32Array.from(values));
const input = (...values) => ({ data: floats(...values), shape: [values.length] });
const empty = (length) => floats(...Array(length).fill(9));
const read = (buffer, ArrayType) => contentsOf(device, buffer, ArrayType);
const list = (...values) => ({ data: BigInt64Array.from(values, BigInt), shape: [values.length], dtype: 'int64' });
const invalid = (words) => coded(expect, 'INVALID_INPUT', words);

const X = { x: { shape: [-1] } };
const NEGATE = { inputs: X, nodes: [['Neg', ['x'], 'y']], outputs: ['y'] };

test('a steady run is one submit, and nothing is made or crosses', async () => {
  const session = await open(NEGATE);
  const [x, y] = [input(1, 2, 3), empty(4)];
  const { y: result } = await session.run({ x }, { into: { y } });
  expect(result).toEqual({ data: y, shape: [3], dtype: 'float32' });
  expect([await read(x.data), await read(y)]).toEqual([
    [1, 2, 3],
    [-1, -2, -3, 9],
  ]);
  // One word is mapped, to learn that the work is done.
  expect(await during(() => session.run({ x }, { into: { y } }))).toEqual({
    made: 0,
    submits: 1,
    written: 0,
    mapped: 4,
  });
  expect(Array.from((await session.run({ x: result })).y.data)).toEqual([1, 2, 3]);
  await session.run({ x: { data: [4, 5, 6], shape: [3] } }, { into: { y } });
  expect(await read(y)).toEqual([-4, -5, -6, 9]);
  expect((await session.profile({ x })).steps).toHaveLength(2);
});

test('inputs are captured before a call returns, whether it compiles, queues or starts at once', async () => {
  const x = empty(2);
  const before = live.size;
  const session = await open(NEGATE);
  const round = async () => {
    const aborted = new AbortController();
    const runs = [undefined, undefined, new AbortController().signal, aborted.signal].map((signal, i) => {
      device.queue.writeBuffer(x, 0, Float32Array.of(i + 1, 7));
      const run = session.run({ x: { data: x, shape: [2] } }, { signal });
      device.queue.writeBuffer(x, 0, new Float32Array(2));
      return run.then(({ y }) => y.data[0], String);
    });
    aborted.abort('enough');
    expect(await Promise.all(runs)).toEqual([-1, -2, -3, 'enough']);
  };
  await round();
  await round();
  expect((await during(round)).made).toBe(0);
  await session.dispose();
  expect(live.size).toBe(before);
});

test('a run that follows an abort at once captures its array', async () => {
  const session = await open(NEGATE);
  const x = { data: Float32Array.of(1, 2), shape: [2] };
  const controller = new AbortController();
  const aborted = session.run({ x }, { signal: controller.signal }).catch(String);
  controller.abort('enough');
  const run = session.run({ x });
  x.data.fill(0);
  expect([await aborted, Array.from((await run).y.data)]).toEqual(['enough', [-1, -2]]);
});

test('outputs that lie in one buffer may go different ways', async () => {
  const session = await open({
    inputs: X,
    constants: { one: list(1), three: list(3) },
    nodes: [...NEGATE.nodes, ['Slice', ['y', 'one', 'three'], 'part']],
    outputs: ['y', 'part'],
  });
  const [x, y, part] = [input(1, 2, 3, 4), empty(4), empty(2)];
  expect(Array.from((await session.run({ x }, { into: { part } })).y.data)).toEqual([-1, -2, -3, -4]);
  expect(await read(part)).toEqual([-2, -3]);
  expect(Array.from((await session.run({ x: input(5, 6, 7, 8) }, { into: { y } })).part.data)).toEqual([-6, -7]);
  expect((await during(() => session.run({ x }, { into: { y, part } }))).mapped).toBe(4);
});

const branch = (type) => ({ nodes: [[type, ['x'], type]], outputs: [type] });
const TO_DOUBLE = [
  ['Cast', ['x'], 'wide', { to: 11 }],
  ['Sqrt', ['wide'], 'root'],
  ['Cast', ['root'], 'a', { to: 1 }],
];

test.each([
  ['an output is the input', [['Identity', ['x'], 'y']], [4, 9]],
  ['the CPU does all', [...TO_DOUBLE, ['Identity', ['a'], 'y']], [2, 3]],
  ['both sides read the input', [...TO_DOUBLE, ['Add', ['a', 'x'], 'y']], [6, 12]],
  [
    'a branch reads the input',
    [
      ['ReduceMax', ['x'], 'most', { keepdims: 0 }],
      ['Cast', ['most'], 'holds', { to: 9 }],
      ['If', ['holds'], 'y', { then_branch: branch('Neg'), else_branch: branch('Abs') }],
    ],
    [-4, -9],
  ],
])('the results are right where %s', async (_, nodes, expected) => {
  const session = await open({ inputs: X, nodes, outputs: ['y'] });
  await session.run({ x: { data: [0, 0], shape: [2] } });
  const [x, y] = [input(4, 9), empty(2)];
  const run = session.run({ x }, { into: { y } });
  x.data.destroy();
  await run;
  expect(await read(y)).toEqual(expected);
});

describe.each([
  [
    'on the GPU',
    (type) => [
      ['Cast', ['x'], 'a', { to: 1 }],
      ['Abs', ['a'], 'b'],
      ['Cast', ['b'], 'y', { to: type }],
    ],
    Math.abs,
  ],
  ['on the CPU', () => [['Identity', ['x'], 'y']], (value) => value],
])('%s', (_, nodesOf, apply) => {
  test.each([
    ['uint8', 2, Int32Array, [0, 200, 255]],
    ['int8', 3, Int32Array, [-127, -1, 5]],
    ['int16', 5, Int32Array, [-3000, 0, 3000]],
    ['bool', 9, Int32Array, [1, 0, 1]],
    ['int64', 7, BigInt64Array, [-7, 0, 70000]],
  ])('%s lies in whole words', async (dtype, type, Words, values) => {
    const session = await open({ inputs: { x: { shape: [3], dtype } }, nodes: nodesOf(type), outputs: ['y'] });
    const data = bufferOf(device, Words.from(values, Words === Int32Array ? Number : BigInt));
    const y = bufferOf(device, new Words(3));
    expect((await session.run({ x: { data, shape: [3] } }, { into: { y } })).y.dtype).toBe(dtype);
    expect((await read(y, Words)).map(Number)).toEqual(values.map(apply));
  });
});

test('a session that has moved to the CPU still takes buffers', async () => {
  const failing = await newDevice();
  failing.createComputePipelineAsync = () => Promise.reject(new Error('no compiler'));
  const session = await open(NEGATE, { device: failing });
  const [data, y] = [bufferOf(failing, Float32Array.of(1, 2)), bufferOf(failing, new Float32Array(2))];
  const run = () => session.run({ x: { data, shape: [2] } }, { into: { y } });
  for (let i = 0; i < 2; i++) await expect(run()).rejects.toEqual(coded(expect, 'BACKEND_UNAVAILABLE', 'no compiler'));
  await run();
  expect(await contentsOf(failing, y)).toEqual([-1, -2]);
});

test.each([
  ['on the GPU', NEGATE, -1],
  ['on the CPU', { ...NEGATE, nodes: [['Identity', ['x'], 'y']] }, 1],
])('a wrong buffer for a tensor %s is named, and does the session no harm', async (_, model, expected) => {
  const session = await open(model);
  const x = input(1, 2);
  const destroyed = empty(2);
  destroyed.destroy();
  const wrong = [
    [empty(1), '4 bytes, but needs 8'],
    [bufferOf(device, new Float32Array(2), 0x80), 'without the usage COPY_'],
    [device.createBuffer({ size: 8, usage: 0xc, mappedAtCreation: true }), 'mapped'],
    [bufferOf(await newDevice(), new Float32Array(2)), "live buffer of the session's device"],
    [destroyed, "live buffer of the session's device"],
  ];
  for (const [data, words] of wrong) {
    for (const signal of [undefined, new AbortController().signal]) {
      const asInput = session.run({ x: { data, shape: [2] } }, { signal });
      await expect(asInput).rejects.toEqual(invalid(words));
      await expect(asInput).rejects.toThrow("input 'x'");
      const asOutput = session.run({ x }, { into: { y: data }, signal });
      await expect(asOutput).rejects.toEqual(invalid(words));
      await expect(asOutput).rejects.toThrow("output 'y'");
    }
  }
  const counts = await during(async () => expect((await session.run({ x })).y.data[0]).toBe(expected));
  expect(counts.submits).toBe(1);
});

test.each([
  ['on the CPU', { backend: 'cpu' }],
  ['in a worker', { backend: 'cpu', device: undefined, worker: true }],
  ['on a device of its own', { device: undefined, gpu }],
])('a session %s refuses buffers', async (_, options) => {
  const session = await open(NEGATE, options);
  await expect(session.run({ x: input(1) })).rejects.toEqual(invalid("loaded with its 'device'"));
  const run = session.run({ x: { data: [1], shape: [1] } }, { into: { y: empty(1) } });
  await expect(run).rejects.toEqual(invalid("loaded with its 'device'"));
  await session.dispose();
});
