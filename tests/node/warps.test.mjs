import { describe, expect, test } from '@jest/globals';
import { preprocess } from 'ocellus';

import { interpolate, largestDifference, noise, project, render } from '../support/sampling.mjs';

/** @import { ImageOptions, RawFormat, RawImage } from 'ocellus' */

const BYTES = /** @type {const} */ ({ layout: 'NHWC', dtype: 'uint8' });
const FILTERS = /** @type {const} */ (['nearest', 'bilinear', 'bicubic']);
/** @type {RawImage} */
const IMAGE = { data: noise(37 * 23 * 3), width: 37, height: 23, format: 'RGB' };
const QUAD = [
  [3, 2],
  [33.5, 5],
  [30, 21],
  [6.25, 17],
];

/**
 * @param {RawImage} image
 * @param {ImageOptions<'uint8'>} options
 */
const bytesOf = async (image, options) => (await preprocess(image, { ...options, ...BYTES })).tensor.data;

describe('matrix', () => {
  const size = { width: 133, height: 19 };
  const pad = [9, 99, 199];
  const MATRICES = [
    [3.1, 1.07, -2.31, -0.13, 0.83, 4.17, 0, 0, 1],
    [4.3, 0.31, 1.21, 0.11, 1.13, -1.7, 0.011, 0.013, 1],
  ];

  test.each(FILTERS.flatMap((filter) => MATRICES.map((matrix) => ({ filter, matrix }))))(
    '$filter follows its formula under $matrix',
    async ({ filter, matrix }) => {
      const { tensor, transform } = await preprocess(IMAGE, { ...size, ...BYTES, filter, matrix, pad });
      expect(transform.matrix).toEqual(matrix);
      expect(largestDifference(transform.toSource(project(matrix, 11, 7)), [11, 7])).toBeLessThan(1e-9);
      const expected = render(size, 3, (x, y, channel) => {
        /** @type {(column: number, row: number) => number} */
        const levelAt = (column, row) =>
          column < 0 || column >= 37 || row < 0 || row >= 23
            ? pad[channel]
            : IMAGE.data[(row * 37 + column) * 3 + channel];
        const point = transform.toSource([x + 0.5, y + 0.5]);
        return interpolate(levelAt, [point[0] - 0.5, point[1] - 0.5], filter, -0.75);
      });
      expect(largestDifference(tensor.data, expected)).toBeLessThan(0.7);
    },
  );

  test.each(/** @type {RawFormat[]} */ (['RGBA', 'BGRA', 'BGR', 'GRAY', 'NV12', 'NV21', 'I420']))(
    '%s with odd sides and a padded stride warps as its conversion does',
    async (format) => {
      for (const colorSpace of [{}, { matrix: 'bt709', fullRange: true }, { matrix: 'bt2020-ncl' }]) {
        const image = { data: noise(160 * 36), width: 37, height: 23, stride: 160, format, colorSpace };
        const converted = {
          ...IMAGE,
          data: await bytesOf(image, { format: 'RGBA' }),
          format: /** @type {const} */ ('RGBA'),
        };
        const options = { ...size, matrix: MATRICES[1], format: converted.format, pad: 50 };
        expect(largestDifference(await bytesOf(image, options), await bytesOf(converted, options))).toBeLessThanOrEqual(
          1,
        );
      }
    },
  );
});

describe('regions', () => {
  test('whole rectangles are plain crops, in one batch', async () => {
    const corners = [
      [2, 3],
      [29, 18],
    ];
    const regions = corners.map(([x, y]) => ({ x, y, width: 8, height: 5 }));
    const { tensor, transforms } = await preprocess(IMAGE, { ...BYTES, regions });
    expect(tensor.shape).toEqual([2, 5, 8, 3]);
    expect(Array.from(tensor.data)).toEqual(
      corners.flatMap(([left, top]) =>
        render(regions[0], 3, (x, y, c) => IMAGE.data[((top + y) * 37 + left + x) * 3 + c]),
      ),
    );
    expect(transforms).toHaveLength(2);
  });

  test('corners land on corners', async () => {
    const regions = [QUAD, { x: 10, y: 5, width: 8, height: 4, angle: 90 }];
    const { transforms } = await preprocess(IMAGE, { width: 9, height: 7, regions });
    const corners = transforms.map((transform) =>
      [
        [0, 0],
        [9, 0],
        [9, 7],
        [0, 7],
      ].flatMap((point) => transform.toSource(point)),
    );
    expect(largestDifference(corners[0], QUAD.flat())).toBeLessThan(1e-9);
    expect(largestDifference(corners[1], [16, 3, 16, 11, 12, 11, 12, 3])).toBeLessThan(1e-9);
  });

  test('a region is fitted and turned as a source is', async () => {
    /** @type {ImageOptions<'uint8'>} */
    const options = { width: 30, height: 37, fit: 'contain', rotate: 90, mirror: true, pad: 7 };
    const regions = [{ x: 0, y: 0, width: 37, height: 23 }];
    expect(await bytesOf(IMAGE, { ...options, regions })).toEqual(await bytesOf(IMAGE, options));
  });

  test.each(/** @type {RawFormat[]} */ (['RGB', 'NV12', 'I420']))(
    'all that is read of a wide %s image is copied',
    async (format) => {
      const image = { data: noise(3001 * 61 * 3, 5), width: 3001, height: 61, format };
      const region = { x: 1500.3, y: 20.6, width: 31, height: 17, angle: 33 };
      const options = /** @type {const} */ ({ width: 20, height: 20, filter: 'bicubic' });
      const alone = await bytesOf(image, { ...options, regions: [region] });
      const withAll = await bytesOf(image, { ...options, regions: [region, { x: 0, y: 0, width: 3001, height: 61 }] });
      expect(alone).toEqual(withAll.subarray(0, alone.length));
    },
  );

  test('no regions give an empty batch', async () => {
    const { tensor, transforms } = await preprocess(IMAGE, { width: 4, height: 2, regions: [] });
    expect([tensor.shape, transforms]).toEqual([[0, 3, 2, 4], []]);
  });
});

describe.each(
  /** @type {const} */ ([0, 90, 180, 270, -90]).flatMap((rotate) =>
    [false, true].map((mirror) => ({ rotate, mirror })),
  ),
)('rotate $rotate, mirror $mirror', ({ rotate, mirror }) => {
  const turns = (rotate / 90 + 4) % 4;

  test('is exactly the resized picture, turned', async () => {
    const resizing = /** @type {const} */ ({ filter: 'bicubic', antialias: true });
    let size = { width: 13, height: 9 };
    let levels = Array.from(await bytesOf(IMAGE, { ...resizing, ...size }));
    for (let turn = 0; turn < turns; turn++) {
      const { width, height } = size;
      size = { width: height, height: width };
      levels = render(size, 3, (x, y, c) => levels[((height - 1 - x) * width + y) * 3 + c]);
    }
    if (mirror) levels = render(size, 3, (x, y, c) => levels[((y + 1) * size.width - 1 - x) * 3 + c]);
    expect(Array.from(await bytesOf(IMAGE, { ...resizing, ...size, rotate, mirror }))).toEqual(levels);
  });

  test.each(/** @type {const} */ (['contain', 'cover']))('the transform follows the pixels after %s', async (fit) => {
    // Each pixel holds its own place.
    const ramp = { ...IMAGE, data: Uint8Array.from(render(IMAGE, 3, (x, y, c) => [6 * x + 3, 6 * y + 3, 255][c])) };
    const { tensor, transform } = await preprocess(ramp, { ...BYTES, width: 31, height: 28, fit, rotate, mirror });
    for (const [x, y] of [
      [9, 8],
      [20, 19],
      [10, 18],
    ]) {
      const point = transform.toSource([x + 0.5, y + 0.5]);
      expect(
        largestDifference(
          point,
          [0, 1].map((c) => tensor.at(0, y, x, c) / 6),
        ),
      ).toBeLessThan(0.1);
      expect(largestDifference(transform.toTensor(point), [x + 0.5, y + 0.5])).toBeLessThan(0.01);
    }
    const [left, top, right, bottom] = transform.boxesToSource([1, 2, 8, 9], { format: 'xyxy' });
    expect([left < right, top < bottom]).toEqual([true, true]);
  });
});

test.each([
  ['singular', { matrix: [0.1, 0.2, 0, 0.3, 0.6, 0, 0, 0, 1] }],
  ["'matrix'", { matrix: [1, 0, 0, 0, 1, 0] }],
  ["'rotate'", { matrix: [1, 0, 0, 0, 1, 0, 0, 0, 1], rotate: 90 }],
  ['degrees', { rotate: 1 }],
  ['convex', { regions: [[QUAD[0], QUAD[2], QUAD[1], QUAD[3]]] }],
  [
    'singular',
    {
      regions: [
        [
          [0, 0],
          [1, 1],
          [2, 2],
          [3, 3],
        ],
      ],
    },
  ],
  ["'regions'", { regions: [{ x: 0, y: 0, width: 0, height: 1 }] }],
  ["'antialias'", { regions: [QUAD], antialias: true }],
  ['different sizes', { regions: [QUAD, { x: 0, y: 0, width: 1, height: 1 }] }],
])('INVALID_INPUT names %s', async (words, options) => {
  await expect(preprocess(IMAGE, /** @type {ImageOptions} */ (options))).rejects.toMatchObject({
    code: 'INVALID_INPUT',
    message: expect.stringContaining(words),
  });
});
