import { expect, test } from '@jest/globals';
import { maskToSource, nonMaxSuppression, preprocess, softmax, topK } from 'ocellus';

import { coded, largestDifference, randomTensor } from '../support/models.mjs';

test('arguments are captured before the engine has started', async () => {
  const scores = Float32Array.of(0, Math.log(3));
  const result = softmax(scores);
  scores.fill(9);
  expect(largestDifference((await result).data, [0.25, 0.75])).toBeLessThan(1e-6);
});

test.each([
  [[5, 37], -1],
  [[3, 2], 1],
  [[2, 21, 7], 1],
  [[6, 3], 0],
])('softmax of %j along %i matches its formula', async (shape, axis) => {
  const { data } = randomTensor(shape, 3, 20);
  const [length, inner] = [shape.at(axis), axis === -1 ? 1 : shape.slice(axis + 1).reduce((a, b) => a * b, 1)];
  const expected = Array.from(data, (value, i) => {
    const first = i - (Math.floor(i / inner) % length) * inner;
    return 1 / Array.from({ length }, (_, j) => Math.exp(data[first + j * inner] - value)).reduce((a, b) => a + b);
  });
  const result = await softmax({ data, shape }, { axis });
  expect(result.shape).toEqual(shape);
  expect(largestDifference(result.data, expected)).toBeLessThan(1e-6);
});

test.each([1, 5, 40, 1001, 2000])('the top %i agree with a stable sort', async (k) => {
  const data = randomTensor([2, 1001], k, 60).data.map(Math.round);
  const { indices, values } = await topK({ data, shape: [2, 1001] }, k);
  const rows = [0, 1001].map((start) =>
    Array.from({ length: 1001 }, (_, i) => i)
      .sort((a, b) => data[start + b] - data[start + a])
      .slice(0, k),
  );
  expect(indices.shape).toEqual([2, Math.min(k, 1001)]);
  expect(Array.from(indices.data)).toEqual(rows.flat());
  expect(Array.from(values.data)).toEqual(rows.flatMap((row, r) => row.map((i) => data[r * 1001 + i])));
});

test('topK takes integer scores, and ranks NaN last', async () => {
  expect(Array.from((await topK(Uint8Array.of(3, 250, 7), 2)).indices.data)).toEqual([1, 2]);
  expect(Array.from((await topK([NaN, -5, 1], 3)).indices.data)).toEqual([2, 1, 0]);
});

function plainSuppression(boxes, scores, classes, { iouThreshold, scoreThreshold, maxBoxes }) {
  const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const iou = (a, b) => {
    const shared = area(a.map((value, i) => (i < 2 ? Math.max : Math.min)(value, b[i])));
    return shared / (area(a) + area(b) - shared);
  };
  const kept = [];
  for (const i of [...scores.keys()].filter((j) => scores[j] > scoreThreshold).sort((a, b) => scores[b] - scores[a])) {
    if (kept.every((j) => classes?.[i] !== classes?.[j] || iou(boxes[i], boxes[j]) <= iouThreshold)) kept.push(i);
  }
  return kept.slice(0, maxBoxes);
}

test.each([1, 2, 3, 4, 5, 6])('suppression matches the plain greedy method in every format (seed %i)', async (seed) => {
  const numbers = randomTensor([300, 4], seed, 20).data.map((value) => Math.round(value) + 21);
  const sized = Array.from({ length: 300 }, (_, i) => Array.from(numbers.subarray(4 * i, 4 * i + 4)));
  const corners = sized.map(([x, y, w, h]) => [x, y, x + w, y + h]);
  const scores = randomTensor([300], seed + 100).data;
  const classes = seed % 2 ? Int32Array.from(scores, (_, i) => i % 3) : undefined;
  const limits = { iouThreshold: seed / 8, scoreThreshold: -0.5, maxBoxes: seed === 6 ? 7 : 300 };
  const expected = plainSuppression(corners, scores, classes, limits);
  const forms = {
    xyxy: corners,
    yxyx: { data: Float32Array.from(corners.flatMap(([a, b, c, d]) => [b, a, d, c])), shape: [1, 300, 4] },
    xywh: numbers,
    cxcywh: sized.flatMap(([x, y, w, h]) => [x + w / 2, y + h / 2, w, h]),
  };
  for (const [format, boxes] of Object.entries(forms))
    expect(await nonMaxSuppression(boxes, scores, { format, classes, ...limits })).toEqual(expected);
});

test('no boxes give no boxes', async () => {
  expect(await nonMaxSuppression([], [], { format: 'xyxy' })).toEqual([]);
});

const PICTURE = { data: new Uint8Array(45 * 31), width: 45, height: 31, format: 'GRAY' };

test.each([
  { fit: 'contain' },
  { fit: 'cover', mirror: true },
  { fit: 'contain', rotate: 90 },
  { matrix: [0.41, 0.13, -2.1, -0.1, 0.5, 3.05, 0.002, 0.001, 1] },
])('a mask lands where the transform says, with %j', async (options) => {
  const { transform } = await preprocess(PICTURE, { width: 20, height: 16, ...options });
  // Bilinear sampling gives a plane back exactly, apart from the half cell at the edges.
  const plane = (u, v) => 0.05 * u + 0.04 * v;
  const mask = {
    shape: [1, 8, 10, 2],
    data: Float32Array.from({ length: 160 }, (_, i) => (i % 2 ? plane((i >> 1) % 10, Math.floor(i / 20)) : NaN)),
  };
  const expected = Array.from(PICTURE.data, (_, i) => {
    const [u, v] = transform.toTensor([(i % 45) + 0.5, Math.floor(i / 45) + 0.5]).map((value) => value / 2);
    return u < 0 || v < 0 || u >= 10 || v >= 8
      ? 0
      : plane(Math.min(Math.max(u - 0.5, 0), 9), Math.min(Math.max(v - 0.5, 0), 7));
  });
  const floats = await maskToSource(mask, transform, { channel: 1, layout: 'NHWC' });
  expect(floats.shape).toEqual([31, 45]);
  expect(largestDifference(floats.data, expected)).toBeLessThan(1e-5);
  const into = new Uint8Array(45 * 31);
  await maskToSource({ shape: [1, 1, 8, 10], data: mask.data.filter((_, i) => i % 2) }, transform, {
    dtype: 'uint8',
    into,
  });
  expect(
    largestDifference(
      into,
      expected.map((value) => value * 255),
    ),
  ).toBeLessThan(0.501);
});

test('mistakes are named', async () => {
  const { transform } = await preprocess(PICTURE);
  const mask = randomTensor([1, 2, 4, 4], 1);
  for (const [call, words] of [
    [() => softmax([1, 2], { axis: 1 }), 'no axis 1'],
    [() => softmax('scores'), 'list of numbers'],
    [() => topK([1], 0), 'k must be'],
    [() => nonMaxSuppression([0, 0, 1, 1], [1]), "'format'"],
    [() => nonMaxSuppression(randomTensor([4, 3], 1), [1, 2, 3], { format: 'xyxy' }), '[3, 4], not [4, 3]'],
    [() => maskToSource(mask, transform), "'channel' and 'layout'"],
    [() => maskToSource(mask, transform, { channel: 2, layout: 'NCHW' }), 'no channel 2'],
    [() => maskToSource(mask, {}), 'transform'],
  ]) {
    await expect(call()).rejects.toEqual(coded(expect, 'INVALID_INPUT', words));
  }
});
