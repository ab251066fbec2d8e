import { expect, test } from '@jest/globals';
import ort, { env, InferenceSession, Tensor } from 'ocellus/ort';
import * as common from 'onnxruntime-common';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { ARITHMETIC, coded } from '../support/models.mjs';

const filled = (value) => new Tensor('float32', new Float32Array(4).fill(value), [2, 2]);
const FEEDS = { a: filled(3), b: filled(1) };

test('a session has the names, metadata and results that onnxruntime-web gives', async () => {
  env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(ARITHMETIC, {
    executionProviders: ['wasm'],
    graphOptimizationLevel: 'all',
  });
  expect(session).toBeInstanceOf(InferenceSession);
  expect([session.inputNames, session.outputNames]).toEqual([['a', 'b'], ['product']]);
  expect(session.inputMetadata[0]).toEqual({ name: 'a', isTensor: true, type: 'float32', shape: [2, 'n'] });
  const { product } = await session.run(FEEDS);
  expect(product).toBeInstanceOf(Tensor);
  expect([product.type, product.dims, [...product.data]]).toEqual(['float32', [2, 2], [12, 12, 12, 12]]);
  await session.release();
  await expect(session.run(FEEDS)).rejects.toEqual(coded(expect, 'DISPOSED', 'disposed'));
});

test('a buffer may come with an offset and a length, and providers fall back in their order', async () => {
  const { buffer } = Uint8Array.of(9, 9, ...ARITHMETIC);
  for (const parts of [
    [2],
    [2, ARITHMETIC.length],
    [2, ARITHMETIC.length, { executionProviders: [{ name: 'webgpu' }, 'wasm'] }],
  ]) {
    expect((await (await InferenceSession.create(buffer, ...parts)).run(FEEDS)).product.data[0]).toBe(12);
  }
  await expect(InferenceSession.create(ARITHMETIC, { executionProviders: ['webgpu'] })).rejects.toEqual(
    coded(expect, 'BACKEND_UNAVAILABLE', 'gpu'),
  );
});

test('fetches choose the outputs, and may be tensors to fill', async () => {
  const session = await InferenceSession.create(
    onnxModel({
      inputs: { a: { shape: [2, 2] } },
      nodes: [
        ['Neg', ['a'], 'less'],
        ['Add', ['a', 'a'], 'more'],
      ],
      outputs: ['less', 'more'],
    }),
  );
  expect(Object.keys(await session.run({ a: filled(3) }, ['more']))).toEqual(['more']);
  const less = filled(0);
  expect((await session.run({ a: filled(3) }, { less })).less).toBe(less);
  expect([...less.data]).toEqual([-3, -3, -3, -3]);
  await expect(session.run({ a: filled(3) }, { less: new Tensor(new Float32Array(3)) })).rejects.toEqual(
    coded(expect, 'INVALID_INPUT', 'float32[2, 2]'),
  );
});

test('float16 goes in and comes out as float16, and external data is taken by its path', async () => {
  const x = { shape: [2], dtype: 'float16' };
  const model = onnxModel({
    inputs: { x },
    constants: { w: { ...x, external: { location: 'w.bin' } } },
    nodes: [['Mul', ['x', 'w'], 'y']],
    outputs: [['y', x]],
  });
  // 2 and -0.5, times 1.5 and 4.
  const externalData = [{ path: './w.bin', data: new Uint8Array(Uint16Array.of(0x4000, 0xb800).buffer) }];
  const session = await InferenceSession.create(model, { externalData });
  const { y } = await session.run({ x: new Tensor('float16', Uint16Array.of(0x3e00, 0x4400)) });
  expect([y.type, ...new Uint16Array(y.data.buffer)]).toEqual(['float16', 0x4200, 0xc000]);
});

test("another runtime's sessions do not come to us", async () => {
  await expect(common.InferenceSession.create(ARITHMETIC)).rejects.toThrow('no available backend');
});
