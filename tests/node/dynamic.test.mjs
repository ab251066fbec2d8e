// Models whose shapes or steps are not fixed.
import { describe, expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { isolatedEngine } from '../support/memory.mjs';
import { coded, CONV_NET, randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const int64 = (values, shape = [values.length]) => ({
  data: BigInt64Array.from(values, BigInt),
  shape,
  dtype: 'int64',
});

/** Adds `step` to x, n times. */
const REPEAT = onnxModel({
  inputs: { n: { shape: [], dtype: 'int64' }, x: { shape: [-1] }, step: { shape: [] } },
  nodes: [
    [
      'Loop',
      ['n', '', 'x'],
      'y',
      {
        body: {
          inputs: { i: { shape: [], dtype: 'int64' }, go: { shape: [], dtype: 'bool' }, sum: { shape: [-1] } },
          nodes: [['Add', ['sum', 'step'], 'next']],
          outputs: ['go', 'next'],
        },
      },
    ],
  ],
  outputs: ['y'],
});
const repeatInputs = (n) => ({
  n: int64([n], []),
  x: { data: Float32Array.of(1, 2), shape: [2] },
  step: { data: Float32Array.of(0.5), shape: [] },
});

const SLICE = onnxModel({
  inputs: {
    x: { shape: [-1], dtype: 'int64' },
    start: { shape: [1], dtype: 'int64' },
    end: { shape: [1], dtype: 'int64' },
    step: { shape: [1], dtype: 'int64' },
  },
  constants: { axes: int64([0]) },
  nodes: [['Slice', ['x', 'start', 'end', 'axes', 'step'], 'y']],
  outputs: ['y'],
});
const [LOWEST, HIGHEST] = [-(2n ** 63n), 2n ** 63n - 1n];
const ELEMENTS = [HIGHEST, 2n ** 53n + 1n, LOWEST];
const sliceInputs = (start, end, step) => ({
  x: int64(ELEMENTS),
  start: int64([start]),
  end: int64([end]),
  step: int64([step]),
});

describe.each([false, true])('with worker: %s', (worker) => {
  test('a loop that would not end is aborted, and the session goes on', async () => {
    const session = await load(REPEAT, { worker });
    await expect(session.run(repeatInputs(HIGHEST), { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
    expect([...(await session.run(repeatInputs(1000))).y.data]).toEqual([501, 502]);
  });

  test('slice bounds at the ends of the int64 range do not wrap', async () => {
    const session = await load(SLICE, { worker });
    const slice = async (...bounds) => [...(await session.run(sliceInputs(...bounds))).y.data];
    expect(session.outputs[0].shape).toEqual([-1]);
    expect(await slice(LOWEST, HIGHEST, 1)).toEqual(ELEMENTS);
    expect(await slice(HIGHEST, LOWEST, -1)).toEqual(ELEMENTS.toReversed());
    expect(await slice(1, HIGHEST, HIGHEST)).toEqual([ELEMENTS[1]]);
    expect(await slice(HIGHEST, LOWEST, LOWEST)).toEqual([ELEMENTS[2]]);
    expect(await slice(HIGHEST, HIGHEST, 1)).toEqual([]);
    await expect(slice(0, 1, 0)).rejects.toEqual(coded(expect, 'INVALID_INPUT', 'step 0'));
  });

  test('`into` is checked against a size that depends on data', async () => {
    const session = await load(SLICE, { worker });
    const into = { y: new BigInt64Array(2) };
    await expect(session.run(sliceInputs(0, 3, 1), { into })).rejects.toEqual(
      coded(expect, 'INVALID_INPUT', "'into' has 2"),
    );
    await session.run(sliceInputs(1, 3, 1), { into });
    expect([...into.y]).toEqual(ELEMENTS.slice(1));
  });
});

test('a profile lists the steps of a loop once', async () => {
  const { steps } = await (await load(REPEAT)).profile(repeatInputs(100));
  expect(steps.map(({ nodes }) => nodes)).toEqual([['Add_next']]);
  expect(steps[0].ms).toBeGreaterThan(0);
});

test("over 200 widths in a row, memory levels off and each result equals a fresh session's", async () => {
  const engine = await isolatedEngine();
  const session = await engine.load(CONV_NET, { threads: 1 });
  const sizes = [];
  // The second 200 shapes are new too, but no larger than the first.
  for (let i = 0; i < 400; i++) {
    const inputs = { x0: randomTensor([1, 3, i < 200 ? 48 : 44, 100 + ((i * 77) % 200)], i) };
    const { x4 } = await session.run(inputs);
    const fresh = await load(CONV_NET);
    expect(Buffer.from(x4.data.buffer).equals(Buffer.from((await fresh.run(inputs)).x4.data.buffer))).toBe(true);
    await fresh.dispose();
    sizes.push(engine.heapBytes());
  }
  expect(sizes[399]).toBe(sizes[199]);
});
