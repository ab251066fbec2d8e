import { describe, expect, test } from '@jest/globals';
import { load, Tensor } from 'ocellus';

import {
  ARITHMETIC,
  arithmeticInputs,
  coded,
  CONV_NET,
  FACE_MODEL,
  largestDifference,
  plainConvNet,
  randomTensor,
  SLOW_NET,
} from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const values = (tensor) => Array.from(tensor.data);

describe.each([false, true])('with worker: %s', (worker) => {
  test('describes the model', async () => {
    const session = await load(FACE_MODEL, { worker, threads: 2 });
    expect(session.inputs).toEqual([{ name: 'input', dtype: 'float32', shape: [1, 128, 128, 3] }]);
    expect(session.outputs.map(({ name, shape }) => [name, ...shape])).toEqual([
      ['regressors', 1, 896, 16],
      ['classificators', 1, 896, 1],
    ]);
    expect(session.info).toMatchObject({ format: 'tflite', backend: 'cpu', threads: 2, stateful: false });
  });

  test('matches plain loops at several sizes, with the same bits on 1 and 3 threads', async () => {
    const [one, three] = await Promise.all([1, 3].map((threads) => load(CONV_NET, { worker, threads })));
    expect(one.outputs[0].shape).toEqual([1, 7, -1, -1]);
    for (const [height, width] of [
      [1, 1],
      [37, 50],
      [9, 6],
      [37, 50],
    ]) {
      const x0 = randomTensor([1, 3, height, width], width);
      const expected = plainConvNet(x0);
      const { x4 } = await one.run({ x0 });
      expect(x4.shape).toEqual(expected.shape);
      expect(largestDifference(x4.data, expected.data)).toBeLessThan(2e-5);
      expect(largestDifference((await three.run({ x0 })).x4.data, x4.data)).toBe(0);
    }
  });

  test('results are tensors that a later run leaves alone', async () => {
    const session = await load(ARITHMETIC, { worker });
    const { product } = await session.run(arithmeticInputs(3, 1));
    await session.run(arithmeticInputs(5, 5));
    expect(product).toBeInstanceOf(Tensor);
    expect(values(product)).toEqual([12, 12, 12, 12]);
    expect(product.data.buffer.byteLength).toBe(16);
  });

  test('overlapping runs each get their own answer, although the caller reuses its arrays', async () => {
    const session = await load(ARITHMETIC, { worker });
    const inputs = arithmeticInputs(0, 1);
    const runs = Array.from({ length: 20 }, (_, i) => {
      inputs.a.data.fill(i);
      return session.run(inputs, i % 3 === 1 ? { signal: new AbortController().signal } : {});
    });
    inputs.a.data.fill(NaN);
    expect((await Promise.all(runs)).map(({ product }) => product.at(1, 1))).toEqual(runs.map((_, i) => (i + 1) * i));
    expect(inputs.b.data).toHaveLength(4);
  });

  test('fills the arrays of `into`, and refuses one that does not fit', async () => {
    const session = await load(ARITHMETIC, { worker });
    const array = new Float32Array(6).subarray(1, 5);
    const { product } = await session.run(arithmeticInputs(), { into: { product: array } });
    expect(product.data).toBe(array);
    expect(Array.from(new Float32Array(array.buffer))).toEqual([0, 12, 12, 12, 12, 0]);
    for (const [into, words] of [
      [{ product: new Float32Array(5) }, '5 elements'],
      [{ product: new Int32Array(4) }, 'Float32Array'],
      [{ sum: array }, "no output 'sum'"],
    ]) {
      await expect(session.run(arithmeticInputs(), { into })).rejects.toEqual(coded(expect, 'INVALID_INPUT', words));
    }
  });

  test('returns inner tensors on request', async () => {
    const session = await load(ARITHMETIC, { worker, outputs: ['sum', 'a'] });
    expect(Object.values(await session.run(arithmeticInputs())).map(values)).toEqual([
      [4, 4, 4, 4],
      [3, 3, 3, 3],
    ]);
    await expect(load(ARITHMETIC, { worker, outputs: ['total'] })).rejects.toEqual(
      coded(expect, 'INVALID_INPUT', "'total'"),
    );
  });

  test('an abort rejects with its reason, whether the run is queued or under way', async () => {
    const session = await load(SLOW_NET, { worker, threads: 1 });
    const [running, queued] = [new AbortController(), new AbortController()];
    const x0 = randomTensor([1, 64, 64, 64], 1);
    const results = Promise.allSettled([running, queued].map(({ signal }) => session.run({ x0 }, { signal })));
    queued.abort('not wanted');
    setTimeout(() => running.abort('too slow'), 100);
    expect((await results).map(({ reason }) => reason)).toEqual(['too slow', 'not wanted']);
    expect((await session.run({ x0: { data: new Float32Array(64), shape: [1, 64, 1, 1] } })).x1000.at(0, 0, 0, 0)).toBe(
      0,
    );
    await session.dispose();
  });

  test('dispose waits for earlier calls, refuses later ones, and is harmless twice', async () => {
    const session = await load(ARITHMETIC, { worker });
    const [reset, run] = [session.reset(), session.run(arithmeticInputs())];
    await Promise.all([session.dispose(), session[Symbol.asyncDispose](), reset]);
    expect((await run).product.at(0, 0)).toBe(12);
    for (const call of [session.run(arithmeticInputs()), session.reset(), session.profile(arithmeticInputs())]) {
      await expect(call).rejects.toEqual(coded(expect, 'DISPOSED', 'disposed'));
    }
  });

  test('a profile names the kernels and the operators that were fused into them', async () => {
    const session = await load(CONV_NET, { worker });
    const { steps, trace } = await session.profile({ x0: randomTensor([1, 3, 64, 64], 1) });
    expect(steps.map(({ kernel }) => kernel)).toEqual([
      'copy',
      'conv.patches',
      'conv.winograd4',
      'conv.depthwise',
      'conv.pointwise',
      'copy',
    ]);
    expect(steps[2]).toMatchObject({ nodes: ['Conv_c1', 'Tanh_x2'], backend: 'cpu' });
    expect(steps[2].ms).toBeGreaterThan(0);
    expect(trace.traceEvents[3]).toMatchObject({ ph: 'X', name: 'conv.depthwise', dur: steps[3].ms * 1000 });
  });

  test('telemetry reports settings, statuses and operators', async () => {
    const events = [];
    const session = await load(ARITHMETIC, { worker, threads: 1, telemetry: (event) => events.push(event) });
    await session.run(arithmeticInputs());
    expect(events).toMatchObject([
      { kind: 'settings', name: 'load', source: 'interpreter', data: { format: 'onnx', nodes: 2 } },
      { kind: 'status', name: 'load', source: 'interpreter', code: 0 },
      { kind: 'settings', name: 'plan', source: 'cpu', data: { threads: 1, steps: 1 } },
      { kind: 'operator', name: 'elementwise', source: 'cpu', index: 0, subgraph: 0, microseconds: expect.any(Number) },
      { kind: 'status', name: 'run', source: 'interpreter', code: 0 },
    ]);
  });

  test('tensor names stay text', async () => {
    const model = onnxModel({
      inputs: { ['__proto__']: { shape: [1] } },
      nodes: [['Neg', ['__proto__'], '<é "x">']],
      outputs: ['<é "x">', '__proto__'],
    });
    const outputs = await (await load(model, { worker })).run({ ['__proto__']: { data: [2], shape: [1] } });
    expect(Object.entries(outputs).map(([name, { data }]) => [name, data[0]])).toEqual([
      ['<é "x">', -2],
      ['__proto__', 2],
    ]);
  });
});

test('runSync needs an explicit worker: false, and comes after the calls before it', async () => {
  const session = await load(ARITHMETIC, { worker: false });
  const into = { product: new Float32Array(4) };
  const earlier = session.run(arithmeticInputs(1, 1), { into, signal: new AbortController().signal });
  expect(session.runSync(arithmeticInputs(3, 1), { into }).product.at(0, 0)).toBe(12);
  await earlier;
  expect(into.product[0]).toBe(12);
  const implicit = await load(ARITHMETIC);
  expect(() => implicit.runSync(arithmeticInputs())).toThrow(coded(expect, 'INVALID_INPUT', 'worker: false'));
});

test('integer inputs take plain numbers, and int64 is exact', async () => {
  const session = await load(
    onnxModel({
      inputs: { n: { shape: [2], dtype: 'int64' } },
      nodes: [['Add', ['n', 'n'], 'twice']],
      outputs: ['twice'],
    }),
  );
  expect(values((await session.run({ n: { data: [-3, 2n ** 60n + 1n], shape: [2] } })).twice)).toEqual([
    -6n,
    2n ** 61n + 2n,
  ]);
  await expect(session.run({ n: { data: [1, 1.5], shape: [2] } })).rejects.toEqual(
    coded(expect, 'INVALID_INPUT', 'element 1'),
  );
});

test('a note names the operators that run on reference code', async () => {
  const session = await load(
    onnxModel({ inputs: { x: { shape: [2, 2] } }, nodes: [['Det', ['x'], 'area']], outputs: ['area'] }),
  );
  expect(session.info.notes.join()).toContain("reference code: 'Det_area'");
});

test('a .tflite model takes other sizes when its graph works out for them', async () => {
  const session = await load(FACE_MODEL, { outputs: ['activation_1'] });
  const { activation_1: inner } = await session.run({ input: randomTensor([2, 32, 48, 3], 1) });
  expect(inner.shape).toEqual([2, 16, 24, 24]);
  const whole = await load(FACE_MODEL);
  await expect(whole.run({ input: randomTensor([1, 3, 128, 128], 1) })).rejects.toEqual(
    coded(expect, 'INVALID_INPUT', '[1, 128, 128, 3]'),
  );
});

test('Tensor checks its shape and its indices', () => {
  const tensor = new Tensor(Int16Array.of(1, 2, 3, 4, 5, 6), [2, 3]);
  expect([tensor.dtype, tensor.at(1, 0), tensor.at(-2, -1)]).toEqual(['int16', 4, 3]);
  for (const index of [[2, 0], [0], [0, 0.5]])
    expect(() => tensor.at(...index)).toThrow(coded(expect, 'INVALID_INPUT', '[2, 3]'));
  expect(() => new Tensor(new Float32Array(5), [2, 3])).toThrow(coded(expect, 'INVALID_INPUT', 'needs 6'));
});
