import { describe, expect, test } from '@jest/globals';
import { load, preprocess } from 'ocellus';
import sharp from 'sharp';

import { coded, largestDifference, randomTensor } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

/** y = -x, so that the output shows what the model was given. */
const negation = (shape) => onnxModel({ inputs: { x: { shape } }, nodes: [['Neg', ['x'], 'y']], outputs: ['y'] });
const identity = (shape, dtype) =>
  onnxModel({ inputs: { x: { shape, dtype } }, nodes: [['Identity', ['x'], 'y']], outputs: ['y'] });

/** Two pixels: (10, 20, 30) and (40, 50, 60). */
const twoPixels = () => ({ data: Uint8Array.of(10, 20, 30, 40, 50, 60), width: 2, height: 1, format: 'RGB' });
const NOISE = {
  data: Uint8Array.from(randomTensor([37, 50, 3], 1).data, (value) => 128 + 127 * value),
  width: 50,
  height: 37,
  format: 'RGB',
};
const REGIONS = [
  { x: 3, y: 2, width: 20, height: 11 },
  { x: 25, y: 10, width: 9, height: 25 },
  { x: 0, y: 0, width: 50, height: 37 },
];
const PNG = await sharp(twoPixels().data, { raw: { width: 2, height: 1, channels: 3 } })
  .png()
  .toBuffer();
const negated = ({ data }) => Array.from(data, (value) => -value);

describe.each([false, true])('with worker: %s', (worker) => {
  test.each([
    ['NCHW', [1, 3, 1, 2], {}, [10, 40, 20, 50, 30, 60]],
    ['NHWC', [1, 2, 2, 3], {}, [10, 20, 30, 40, 50, 60, 10, 20, 30, 40, 50, 60]],
    ['open sizes', [-1, 3, -1, -1], { format: 'BGR' }, [30, 60, 20, 50, 10, 40]],
    ['no batch axis', [4, 1, 2], {}, [10, 40, 20, 50, 30, 60, 255, 255]],
    ['grey', [1, 1, 1, 2], {}, [18, 48]],
  ])('takes the layout and the size from the model: %s', async (_, shape, options, expected) => {
    const { outputs } = await (await load(negation(shape), { worker })).runImage(twoPixels(), { scale: 1, ...options });
    expect(negated(outputs.y)).toEqual(expected);
  });

  test('gives what preprocess and run give, with a transform', async () => {
    const session = await load(negation([1, 3, 16, 16]), { worker });
    const options = { fit: 'contain', mean: [0.4, 0.5, 0.6], std: 0.25, mirror: true };
    const { outputs, transform } = await session.runImage(NOISE, options);
    const separate = await preprocess(NOISE, { ...options, width: 16, height: 16 });
    expect(largestDifference(negated(outputs.y), separate.tensor.data)).toBe(0);
    expect(transform.toSource([0, 8])).toEqual(separate.transform.toSource([0, 8]));
    expect(transform.toSource([0, 8])[0]).toBeCloseTo(50);
  });

  test.each([[[1, 3, 8, 6]], [[-1, 3, 8, 6]], [[3, 8, 6]]])(
    'regions come out as one batch from a model for %j',
    async (shape) => {
      const session = await load(negation(shape), { worker });
      const into = { y: new Float32Array(3 * 3 * 8 * 6) };
      const { outputs, transforms } = await session.runImage(NOISE, { regions: REGIONS, layout: 'NCHW', into });
      const separate = await preprocess(NOISE, { regions: REGIONS, width: 6, height: 8 });
      expect(outputs.y.shape).toEqual([3, 3, 8, 6]);
      expect(largestDifference(negated({ data: into.y }), separate.tensor.data)).toBe(0);
      expect(transforms.map((transform) => transform.toSource([0, 0]).map((value) => Math.round(value) + 0))).toEqual(
        REGIONS.map(({ x, y }) => [x, y]),
      );
    },
  );

  test('an integer input gets plain pixels, and cannot be normalised without parameters', async () => {
    const session = await load(identity([1, 3, 1, 2], 'uint8'), { worker });
    expect(Array.from((await session.runImage(twoPixels())).outputs.y.data)).toEqual([10, 40, 20, 50, 30, 60]);
    await expect(session.runImage(twoPixels(), { mean: 0.5 })).rejects.toEqual(
      coded(expect, 'INVALID_INPUT', 'no quantisation parameters'),
    );
  });

  test('other inputs go in `inputs`, and all is captured before the call returns', async () => {
    const model = onnxModel({
      inputs: { gain: { shape: [1] }, x: { shape: [1, 3, 1, 2] } },
      nodes: [['Mul', ['x', 'gain'], 'y']],
      outputs: ['y'],
    });
    const session = await load(model, { worker });
    const [gain, raw, encoded] = [{ data: Float32Array.of(2), shape: [1] }, twoPixels(), Uint8Array.from(PNG)];
    const runs = [encoded, raw].map((source) => session.runImage(source, { scale: 1, inputs: { gain } }));
    for (const array of [gain.data, raw.data, encoded]) array.fill(0);
    for (const { outputs } of await Promise.all(runs))
      expect(Array.from(outputs.y.data)).toEqual([20, 80, 40, 100, 60, 120]);
    await expect(session.runImage(raw)).rejects.toEqual(coded(expect, 'INVALID_INPUT', "'gain' is missing"));
  });

  test('calls keep their order while an image is decoded, even if that fails', async () => {
    const session = await load(negation([1, 3, 1, 2]), { worker });
    const order = [];
    const calls = {
      decoded: session.runImage(PNG),
      undecodable: session.runImage(Uint8Array.of(1, 2, 3)),
      raw: session.runImage(twoPixels()),
      disposed: session.dispose(),
    };
    const results = await Promise.allSettled(
      Object.entries(calls).map(([name, call]) => call.then(() => order.push(name))),
    );
    expect(order).toEqual(['decoded', 'raw', 'disposed']);
    expect(results[1].reason.code).toBe('INVALID_INPUT');
  });

  test('an abort while the image is decoded rejects with its reason', async () => {
    const session = await load(negation([1, 3, 1, 2]), { worker });
    const controller = new AbortController();
    const run = session.runImage(PNG, { signal: controller.signal });
    controller.abort('enough');
    await expect(run).rejects.toBe('enough');
    expect((await session.runImage(PNG, { scale: 1 })).outputs.y.at(0, 0, 0, 0)).toBe(-10);
  });

  test.each([
    [[1, 3, 4, 4], { fitt: 'cover' }, "no option 'fitt'"],
    [[1, 3, 4, 4], { input: 'image' }, "no input 'image'"],
    [[1, 3, 4, 4], { dtype: 'uint8' }, 'is float32, not uint8'],
    [[1, 3, 4, 4], { width: 5 }, 'takes [1, 3, 4, 4]'],
    [[1, 7, 5, 5], {}, '7 channels'],
    [[1, 10], {}, 'that could be an image'],
  ])('a model for %j with the options %j is refused', async (shape, options, words) => {
    await expect((await load(negation(shape), { worker })).runImage(NOISE, options)).rejects.toEqual(
      coded(expect, 'INVALID_INPUT', words),
    );
  });
});
