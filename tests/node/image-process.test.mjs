import { describe, expect, test } from '@jest/globals';
import { ImageProcess } from 'ocellus';

import { interpolate, largestDifference, noise, project, render } from '../support/sampling.mjs';

/** @import { ConvertOptions, ImageProcessOptions, ProcessFormat, ProcessImage } from 'ocellus' */

/**
 * @param {ProcessImage} image
 * @param {ImageProcessOptions<'uint8'>} options
 * @param {ConvertOptions<'uint8'>} [size]
 */
async function bytesOf(image, options, size) {
  return (await ImageProcess.create({ ...options, outputType: 'uint8' })).convert(image, size).data;
}

describe('formats', () => {
  /** The colour (200, 100, 48) on two by two pixels. */
  const ORANGE = Object.entries({
    RGBA: [200, 100, 48, 255],
    RGB: [200, 100, 48],
    BGR: [48, 100, 200],
    BGRA: [48, 100, 200, 255],
    YCrCb: [124, 182, 85],
    YUV: [124, 91, 195],
    HSV: [10, 194, 200],
    HSV_FULL: [15, 194, 200],
    XYZ: [127, 118, 61],
    BGR555: [0x86, 0x65],
    BGR565: [0x26, 0xcb],
    YUV_NV21: [124, 124, 124, 124, 195, 91],
    YUV_NV12: [124, 124, 124, 124, 91, 195],
    YUV_I420: [124, 124, 124, 124, 91, 195],
  }).map(([name, bytes]) => ({
    format: /** @type {ProcessFormat} */ (name),
    data: Uint8Array.from(bytes.length === 6 ? bytes : [bytes, bytes, bytes, bytes].flat()),
  }));
  const size = { width: 2, height: 2 };

  test.each(ORANGE)('RGB becomes $format', async ({ format, data }) => {
    expect(await bytesOf({ ...size, data: ORANGE[1].data }, { sourceFormat: 'RGB', destFormat: format })).toEqual(data);
  });

  test.each(ORANGE)('$format keeps its colour in every other format', async ({ format, data }) => {
    for (const { format: other } of ORANGE) {
      const between = await bytesOf(
        { ...size, data },
        { sourceFormat: format, destFormat: other, filterType: 'BICUBIC' },
      );
      const rgb = await bytesOf({ ...size, data: between }, { sourceFormat: other, destFormat: 'RGB' });
      // Five bits drop up to seven levels, and may follow another rounding.
      const coarse = /5/.test(format + other);
      expect(largestDifference(rgb, ORANGE[1].data)).toBeLessThanOrEqual(coarse ? 12 : 4);
    }
    const gray = await bytesOf({ ...size, data }, { sourceFormat: format, destFormat: 'GRAY' });
    expect(Math.abs(gray[0] - 124)).toBeLessThanOrEqual(3);
  });

  test.each([...ORANGE.map(({ format }) => format), /** @type {const} */ ('GRAY')])(
    '%s to itself is a copy',
    async (format) => {
      const image = { data: noise(134 * 6 * 4), width: 134, height: 6 };
      const expected = format === 'BGR555' ? image.data.map((byte) => byte & 127) : image.data;
      const copy = await bytesOf({ ...image, data: expected }, { sourceFormat: format, destFormat: format });
      expect(copy).toEqual(expected.subarray(0, copy.length));
    },
  );

  test('4:2:0 gets the mean chroma, and each plane its own normalising', async () => {
    const data = Uint8Array.of(1, 10, 100, 2, 20, 110, 3, 30, 120, 4, 40, 130);
    const process = await ImageProcess.create({
      sourceFormat: 'YUV',
      destFormat: 'YUV_NV21',
      mean: [1, 5, 15],
      normal: [1, 2, 3],
    });
    expect(process.convert({ ...size, data })).toMatchObject({
      shape: [1, 3, 2, 1],
      data: Float32Array.of(0, 1, 2, 3, 300, 40),
    });
  });

  test('strong colours saturate, and hue blends the short way round', async () => {
    const red = { data: Uint8Array.of(255, 0, 0), width: 1, height: 1 };
    expect(await bytesOf(red, { sourceFormat: 'RGB', destFormat: 'YCrCb' })).toEqual(Uint8Array.of(76, 255, 85));
    const reds = { data: Uint8Array.of(178, 255, 255, 2, 255, 255), width: 2, height: 1 };
    const transform = [1, 0, 0.5, 0, 1, 0, 0, 0, 1];
    expect(
      (await bytesOf(reds, { sourceFormat: 'HSV', destFormat: 'HSV', filterType: 'BILINEAR', transform }))[0],
    ).toBe(0);
  });
});

describe.each(/** @type {const} */ (['NEAREST', 'BILINEAR', 'BICUBIC']))('%s', (filterType) => {
  test.each(/** @type {const} */ (['CLAMP_TO_EDGE', 'ZERO', 'REPEAT']))('with %s follows its formula', async (wrap) => {
    const transform = [0.3171, 0.113, -9.013, -0.0517, 1.219, -3.107, 0.00113, 0.0071, 1];
    const size = { width: 135, height: 21 };
    for (const [width, height] of [
      [17, 11],
      [1, 2],
    ]) {
      const data = noise(width * height * 4);
      /** @type {(i: number, length: number) => number} */
      const clamp = (i, length) => Math.min(Math.max(i, 0), length - 1);
      /** @type {typeof clamp} */
      const inside = wrap === 'REPEAT' ? (i, length) => ((i % length) + length) % length : clamp;
      const expected = render(size, 4, (column, row, channel) => {
        const [x, y] = project(transform, column, row);
        if (wrap === 'ZERO' && (clamp(x, width) !== x || clamp(y, height) !== y)) return 77;
        /** @type {(i: number, j: number) => number} */
        const levelAt = (i, j) => data[(inside(j, height) * width + inside(i, width)) * 4 + channel];
        return interpolate(levelAt, [inside(x, width), inside(y, height)], filterType.toLowerCase(), -0.5);
      });
      const actual = await bytesOf({ data, width, height }, { filterType, wrap, transform, paddingValue: 77 }, size);
      expect(largestDifference(actual, expected)).toBeLessThan(0.7);
    }
  });
});

test('shape gives the default size, to which the identity crops', async () => {
  const options = /** @type {const} */ ({ sourceFormat: 'GRAY', destFormat: 'GRAY', shape: [1, 1, 2, 1] });
  expect(await bytesOf({ data: Uint8Array.of(1, 2, 3, 4), width: 2, height: 2 }, options)).toEqual(Uint8Array.of(1, 3));
});

test('draw paints clipped spans and nothing else', async () => {
  const process = await ImageProcess.create({ sourceFormat: 'RGB' });
  const image = { data: new Uint8Array(3 * 30).fill(5), width: 9, height: 3, stride: 30 };
  process.draw(image, [1, 2, 99, 2, -4, 0, 3, 0, 8, -1, 0, 8, 0, 5, 4], [1, 2, 3]);
  const isPainted = (/** @type {number} */ x, /** @type {number} */ y) =>
    (y === 1 && x >= 2 && x < 9) || (y === 2 && x === 0);
  expect(Array.from(image.data)).toEqual(
    render({ width: 10, height: 3 }, 3, (x, y, c) => (isPainted(x, y) ? c + 1 : 5)),
  );
});

describe('bad input', () => {
  const image = { data: new Uint8Array(36), width: 3, height: 3 };
  /** @type {[string, string, object, (process: ImageProcess) => unknown][]} */
  const CASES = [
    ['INVALID_INPUT', 'singular', { transform: [1, 2, 0, 2, 4, 0, 0, 0, 1] }, () => undefined],
    ['INVALID_INPUT', "no option 'filter'", { filter: 'BILINEAR' }, () => undefined],
    ['INVALID_INPUT', 'C must be 4', { shape: [1, 3, 2, 2] }, () => undefined],
    ['INVALID_INPUT', 'has 36 bytes', {}, (process) => process.convert({ ...image, height: 4 })],
    ['INVALID_INPUT', 'even', { destFormat: 'YUV_I420' }, (process) => process.convert(image)],
    ['INVALID_INPUT', 'dtype is float32', {}, (process) => process.convert(image, { into: image.data })],
    ['INVALID_INPUT', 'a pixel has 4', {}, (process) => process.draw(image, [0, 0, 0], [1])],
    ['INVALID_INPUT', 'three each', {}, (process) => process.draw(image, [0, 0], [1, 2, 3, 4])],
    ['LIMIT_EXCEEDED', 'the tensor is', {}, (process) => process.convert(image, { width: 1e6 })],
  ];
  test.each(CASES)('%s names %s', async (code, words, options, use) => {
    await expect(ImageProcess.create(options).then(use)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
  });
});
