// What a program that runs for hours, and meets failures on the way, relies on.
import { expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { isolatedEngine } from '../support/memory.mjs';
import { ARITHMETIC, arithmeticInputs, coded, CONV_NET, FACE_MODEL, randomTensor } from '../support/models.mjs';

test('over 10,000 frames of changing size, the heap levels off', async () => {
  const engine = await isolatedEngine();
  const session = await engine.load(CONV_NET, { threads: 2 });
  const data = new Uint8Array(4 * 160 * 120);
  const sizes = [];
  for (let i = 0; i < 10_000; i++) {
    await session.runImage(
      { data, width: 40 + ((i * 37) % 121), height: 30 + ((i * 53) % 91), format: 'RGBA' },
      { maxSide: 24 },
    );
    if (i % 1000 === 999) sizes.push(engine.heapBytes());
  }
  expect(sizes.at(-1)).toBe(sizes[1]);
});

test('over 200 cycles of load and dispose, failed loads among them, the heap levels off', async () => {
  const engine = await isolatedEngine();
  const input = randomTensor([1, 128, 128, 3], 1);
  const sizes = [];
  for (let i = 0; i < 200; i++) {
    await expect(engine.load(CONV_NET.subarray(0, 5000 + i))).rejects.toHaveProperty('code', 'INVALID_MODEL');
    const session = await engine.load(FACE_MODEL);
    await session.run({ input });
    await session.dispose();
    sizes.push(engine.heapBytes());
  }
  expect(sizes.at(-1)).toBe(sizes[20]);
});

test.each([false, true])(
  'with worker: %s, of 50 overlapping runs on two models only the invalid one fails',
  async (worker) => {
    const squares = onnxModel({
      inputs: { a: { shape: [2, -1] } },
      nodes: [['Mul', ['a', 'a'], 'product']],
      outputs: ['product'],
    });
    const [first, second] = await Promise.all([ARITHMETIC, squares].map((model) => load(model, { worker })));
    const runs = Array.from({ length: 50 }, (_, i) => {
      const { a, b } = arithmeticInputs(i, 1, 2 + (i % 7));
      return i % 2 ? second.run({ a }) : first.run({ a, b: i === 20 ? arithmeticInputs(0, 0, 99).b : b });
    });
    const outcomes = (await Promise.allSettled(runs)).map(
      ({ value, reason }) => reason?.code ?? value.product.at(-1, -1),
    );
    expect(outcomes).toEqual(runs.map((_, i) => (i === 20 ? 'INVALID_INPUT' : i * (i % 2 ? i : i + 1))));
  },
);

test('running out of memory, in a load or in a run, leaves other sessions whole', async () => {
  const engine = await isolatedEngine(512);
  const session = await engine.load(ARITHMETIC);
  const weight = { data: new Float32Array(5_000_000), shape: [5_000_000] };
  const large = onnxModel({
    inputs: { x: { shape: [1] } },
    constants: { weight },
    nodes: [['Add', ['x', 'weight'], 'y']],
    outputs: ['y'],
  });
  await expect(engine.load(large)).rejects.toEqual(coded(expect, 'OUT_OF_MEMORY', 'memory'));
  await expect(session.run(arithmeticInputs(1, 1, 4_000_000))).rejects.toEqual(
    coded(expect, 'OUT_OF_MEMORY', 'memory'),
  );
  for (const each of [session, await engine.load(ARITHMETIC)])
    expect((await each.run(arithmeticInputs())).product.at(0, 0)).toBe(12);
});
