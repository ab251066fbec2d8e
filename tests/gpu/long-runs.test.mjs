// Neither the heap nor the GPU's memory grows with time.
import { expect, test } from '@jest/globals';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { newDevice, watch } from '../support/gpu.mjs';
import { isolatedEngine } from '../support/memory.mjs';
import { CONV_NET, randomTensor } from '../support/models.mjs';

async function watchedEngine() {
  const [engine, device] = [await isolatedEngine(), await newDevice()];
  const { live } = watch(device);
  return {
    load: (model) => engine.load(model, { backend: 'webgpu', device, threads: 1 }),
    heapBytes: engine.heapBytes,
    gpuBytes: () => [...live].reduce((sum, { size }) => sum + size, 0),
  };
}

test('over 10,000 frames of changing size', async () => {
  const engine = await watchedEngine();
  const inputs = { x: { shape: [1, 3, -1, -1] } };
  const session = await engine.load(onnxModel({ inputs, nodes: [['Tanh', ['x'], 'y']], outputs: ['y'] }));
  const data = new Uint8Array(4 * 80 * 60);
  const sizes = [];
  for (let i = 0; i < 10_000; i++) {
    await session.runImage(
      { data, width: 40 + ((i * 7) % 40), height: 35 + ((i * 3) % 25), format: 'RGBA' },
      { maxSide: 24 },
    );
    if (i % 1000 === 999) sizes.push([engine.heapBytes(), engine.gpuBytes()]);
  }
  expect(sizes.at(-1)).toEqual(sizes[1]);
  await session.dispose();
  expect(engine.gpuBytes()).toBe(0);
}, 120_000);

test('over 200 cycles of load and dispose', async () => {
  const engine = await watchedEngine();
  const sizes = [];
  for (let i = 0; i < 200; i++) {
    const session = await engine.load(CONV_NET);
    await session.run({ x0: randomTensor([1, 3, 8, 12], i) });
    await session.dispose();
    sizes.push([engine.heapBytes(), engine.gpuBytes()]);
  }
  expect(sizes.at(-1)).toEqual([sizes[20][0], 0]);
}, 120_000);
