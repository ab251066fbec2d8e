// Raw sources, options and transforms. The filters are compared with their formulas in tests/native/image.
import { describe, expect, test } from '@jest/globals';
import { preprocess } from 'ocellus';

const BYTES = { dtype: 'uint8', layout: 'NHWC' };

function noise(length, seed = 1) {
  return Uint8Array.from({ length }, () => (seed = (Math.imul(seed, 1664525) + 1013904223) | 0) >>> 24);
}

const gray = (width, height, data = noise(width * height)) => ({
  data: Uint8Array.from(data),
  width,
  height,
  format: 'GRAY',
});
const valuesOf = async (source, options) => Array.from((await preprocess(source, options)).tensor.data);
const grayLevels = (source, options) => valuesOf(source, { ...BYTES, format: 'GRAY', ...options });

function expectNear(actual, expected, tolerance) {
  expect(actual).toHaveLength(expected.length);
  expect(Math.max(...expected.map((value, i) => Math.abs(value - actual[i])))).toBeLessThanOrEqual(tolerance);
}

// The first test, because only the first call has to wait for the engine.
test('captures the source and the options before it returns', async () => {
  for (let call = 0; call < 2; call++) {
    const source = { data: Buffer.from([10, 20]), width: 2, height: 1, format: 'GRAY' };
    const options = { format: 'GRAY', scale: 1, mean: [5] };
    const result = valuesOf(source, options);
    source.data.fill(0);
    source.width = 1;
    options.mean[0] = 0;
    expect(await result).toEqual([5, 15]);
  }
});

test('a call owes nothing to the one before', async () => {
  const options = { ...BYTES, format: 'GRAY', width: 1, height: 1 };
  const first = await preprocess(gray(2, 1, [10, 20]), options);
  first.transform.sourceSize.width = 0;
  const second = await preprocess(gray(2, 1, [30, 50]), options);
  expect([first.tensor.data[0], second.tensor.data[0], second.transform.sourceSize.width]).toEqual([15, 40, 2]);
  expect(await valuesOf(gray(2, 1, [30, 50]), { ...options, filter: 'nearest' })).toEqual([30]);
  await expect(preprocess(gray(2, 1, [30]), { ...options, filter: 'nearest' })).rejects.toMatchObject({
    code: 'INVALID_INPUT',
  });
});

test('every call writes the padding', async () => {
  const into = new Uint8Array(3);
  for (const level of [10, 20]) {
    into.fill(0);
    await preprocess(gray(1, 1, [level]), {
      ...BYTES,
      format: 'GRAY',
      width: 3,
      height: 1,
      fit: 'contain',
      pad: 7,
      into,
    });
    expect(Array.from(into)).toEqual([7, level, 7]);
  }
});

describe('colour', () => {
  const PACKED = ['RGBA', 'BGRA', 'RGB', 'BGR', 'GRAY'];
  const lettersOf = (format) => (format === 'GRAY' ? ['Y'] : [...format]);

  test.each(PACKED)('%s gives every format in both layouts', async (from) => {
    const [width, height, stride] = [7, 3, 31];
    const data = noise(stride * height);
    const pixels = Array.from({ length: width * height }, (_, i) => {
      const at = Math.floor(i / width) * stride + (i % width) * lettersOf(from).length;
      const given = Object.fromEntries(lettersOf(from).map((letter, byte) => [letter, data[at + byte]]));
      const { Y, R = Y, G = Y, B = Y, A = 255 } = given;
      return { R, G, B, A, Y: 0.299 * R + 0.587 * G + 0.114 * B };
    });
    const source = { data, width, height, stride, format: from };
    for (const format of PACKED) {
      const letters = lettersOf(format);
      const tolerance = format === 'GRAY' ? 0.51 : 0;
      const interleaved = pixels.flatMap((pixel) => letters.map((letter) => pixel[letter]));
      const planar = letters.flatMap((letter) => pixels.map((pixel) => pixel[letter]));
      for (const [layout, expected] of [
        ['NHWC', interleaved],
        ['NCHW', planar],
      ]) {
        expectNear(await valuesOf(source, { format, layout, dtype: 'uint8' }), expected, tolerance);
        expectNear(await valuesOf(source, { format, layout, scale: 1 }), expected, tolerance);
      }
    }
  });

  test.each([0, 1, 128])('alpha %i leaves the colour alone', async (alpha) => {
    const source = { data: Uint8Array.of(200, 100, 50, alpha, 100, 50, 0, 255), width: 2, height: 1, format: 'RGBA' };
    expect(await valuesOf(source, { ...BYTES, width: 1, height: 1 })).toEqual([150, 75, 25]);
    expect(await valuesOf(source, { ...BYTES, format: 'RGBA' })).toEqual(Array.from(source.data));
  });

  const MATRICES = [
    [undefined, 0.299, 0.114],
    ['bt709', 0.2126, 0.0722],
    ['bt2020-ncl', 0.2627, 0.0593],
  ];
  const YUV_CASES = ['NV12', 'NV21', 'I420'].flatMap((format) => MATRICES.map((matrix) => [format, ...matrix]));

  test.each(YUV_CASES)('%s with the matrix %s', async (format, matrix, kr, kb) => {
    const [width, height] = [19, 5];
    for (const [fullRange, stride] of [
      [false, undefined],
      [true, undefined],
      [false, 24],
      [true, 24],
    ]) {
      const lumaStride = stride ?? width;
      const chromaStride = (stride ?? 20) / (format === 'I420' ? 2 : 1);
      const data = noise(lumaStride * height + chromaStride * (format === 'I420' ? 6 : 3));
      const expected = [];
      for (let y = 0; y < height; y++) {
        for (let x = 0; x < width; x++) {
          const row = lumaStride * height + (y >> 1) * chromaStride;
          const pair = format === 'I420' ? [x >> 1, (x >> 1) + 3 * chromaStride] : [x & ~1, x | 1];
          if (format === 'NV21') pair.reverse();
          const [u, v] = pair.map((at) => (data[row + at] - 128) * (fullRange ? 1 : 255 / 224));
          const luma = fullRange ? data[y * lumaStride + x] : (Math.max(data[y * lumaStride + x] - 16, 0) * 255) / 219;
          const [red, blue] = [luma + 2 * (1 - kr) * v, luma + 2 * (1 - kb) * u];
          const green = (luma - kr * red - kb * blue) / (1 - kr - kb);
          expected.push(...[red, green, blue].map((level) => Math.min(Math.max(level, 0), 255)));
        }
      }
      const source = { data, width, height, stride, format, colorSpace: { matrix, fullRange } };
      expectNear(await valuesOf(source, BYTES), expected, 0.55);
    }
  });

  test.each(['NV12', 'NV21', 'I420'])('%s resizes exactly as its conversion does', async (format) => {
    const source = { data: noise(132 * 90 * 1.5), width: 132, height: 90, format };
    const converted = { ...source, data: Uint8Array.from(await valuesOf(source, BYTES)), format: 'RGB' };
    for (const width of [9, 22, 44, 66, 101, 300]) {
      for (const filter of ['nearest', 'bilinear', 'bicubic']) {
        const options = { ...BYTES, width, filter };
        expect(await valuesOf(source, options)).toEqual(await valuesOf(converted, options));
      }
    }
  });

  test.each([2, 6])('a size divided by %i gives the rounded mean of four pixels', async (factor) => {
    const [width, height] = [21, 9];
    const stride = width * factor * 4;
    const data = noise(stride * height * factor);
    const expected = Array.from({ length: width * height * 4 }, (_, i) => {
      const [x, y] = [(i >> 2) % width, Math.floor(i / 4 / width)].map((at) => (at + 0.5) * factor - 1);
      const at = y * stride + x * 4 + (i % 4);
      return (data[at] + data[at + 4] + data[at + stride] + data[at + stride + 4] + 2) >> 2;
    });
    const source = { data, width: width * factor, height: height * factor, format: 'BGRA' };
    expect(await valuesOf(source, { ...BYTES, width, format: 'BGRA' })).toEqual(expected);
  });
});

describe('values', () => {
  const source = { data: Uint8Array.of(0, 128, 255), width: 1, height: 1, format: 'RGB' };

  test('are float32 RGB from 0 to 1 in NCHW by default', async () => {
    const { tensor } = await preprocess(source);
    expect([tensor.dtype, tensor.shape]).toEqual(['float32', [1, 3, 1, 1]]);
    expectNear(tensor.data, [0, 128 / 255, 1], 1e-7);
  });

  test('take pad, mean and std in the order of the tensor', async () => {
    const [pad, mean, std] = [
      [1, 2, 3],
      [0.485, 0.456, 0.406],
      [0.229, 0.224, 0.225],
    ];
    const options = { width: 5, height: 1, fit: 'contain', format: 'BGR', layout: 'NHWC', pad, mean, std };
    const levels = [pad, pad, [255, 128, 0], pad, pad].flat();
    const expected = levels.map((level, i) => (level / 255 - mean[i % 3]) / std[i % 3]);
    expectNear(await valuesOf(source, options), expected, 1e-6);
  });

  test('are the pixel less 128 in int8', async () => {
    expect(await valuesOf(source, { dtype: 'int8' })).toEqual([-128, 0, 127]);
  });

  test('go into the array that is given', async () => {
    const batch = new Float32Array(5).fill(-1);
    const into = batch.subarray(1, 4);
    expect((await preprocess(source, { scale: 1, into })).tensor.data).toBe(into);
    expect(Array.from(batch)).toEqual([-1, 0, 128, 255, -1]);
  });
});

describe('geometry', () => {
  test.each([
    [{}, [200, 100]],
    [{ width: 50 }, [50, 25]],
    [{ height: 33 }, [66, 33]],
    [{ maxSide: 500 }, [200, 100]],
    [{ maxSide: 80 }, [80, 40]],
    [{ multipleOf: 32 }, [192, 96]],
    [{ maxSide: 120, multipleOf: 32 }, [96, 64]],
    [{ multipleOf: 512 }, [512, 512]],
  ])('%j sizes 200 by 100 as %j', async (options, [width, height]) => {
    expect((await preprocess(gray(200, 100), options)).tensor.shape).toEqual([1, 3, height, width]);
  });

  test.each([
    [{ fit: 'contain', width: 4, height: 4, pad: 9 }, [9, 9, 9, 9, 1, 2, 3, 4, 9, 9, 9, 9, 9, 9, 9, 9]],
    [{ fit: 'contain', width: 6, height: 1, align: 'start' }, [1, 2, 3, 4, 0, 0]],
    [{ fit: 'cover', width: 2, height: 1 }, [2, 3]],
    [{ fit: 'cover', width: 2, height: 1, align: 'start' }, [1, 2]],
    [{ filter: 'nearest', width: 2, height: 1 }, [1, 3]],
    [{ filter: 'nearest', width: 2, height: 1, antialias: true }, [2, 4]],
  ])('%j', async (options, expected) => {
    expect(await grayLevels(gray(4, 1, [1, 2, 3, 4]), options)).toEqual(expected);
  });

  test.each([
    ['bilinear', false, [0, 0]],
    ['bilinear', true, [64, 0]],
    ['bicubic', false, [0, 0]],
  ])('%s with antialias %s sees the pixels that it should', async (filter, antialias, expected) => {
    // Shrinking by three centres each result on a pixel. Pillow's triangle gives the first 2/8 of the weight.
    const source = gray(6, 1, [255, 0, 0, 0, 0, 0]);
    expect(await grayLevels(source, { width: 2, height: 1, filter, antialias })).toEqual(expected);
  });

  test.each(['bilinear', 'nearest', 'bicubic'])('cover with %s is a resize and then a crop', async (filter) => {
    for (const antialias of [false, true]) {
      const whole = await grayLevels(gray(21, 63), { width: 10, filter, antialias });
      const cropped = await grayLevels(gray(21, 63), { width: 10, height: 7, fit: 'cover', filter, antialias });
      expect(cropped).toEqual(whole.slice(110, 180));
    }
  });
});

describe('transform', () => {
  const letterbox = async () => (await preprocess(gray(200, 100), { width: 50, height: 45, fit: 'contain' })).transform;

  test.each(['stretch', 'contain', 'cover'])('finds a spot again after %s', async (fit) => {
    const source = gray(41, 27, new Uint8Array(41 * 27));
    source.data[12 * 41 + 17] = 255;
    const { tensor, transform } = await preprocess(source, { width: 201, height: 173, fit, format: 'GRAY' });
    const sum = (term) => tensor.data.reduce((total, value, i) => total + value * term(i), 0);
    const centroid = [(i) => i % 201, (i) => Math.floor(i / 201)].map((axis) => sum(axis) / sum(() => 1) + 0.5);
    expectNear(transform.toSource(centroid), [17.5, 12.5], 0.02);
    expectNear(transform.toTensor(transform.toSource(centroid)), centroid, 1e-9);
  });

  test.each([
    ['xyxy', [5, 10, 20, 35], [20, 0, 80, 100], [50, 45]],
    ['yxyx', [10, 5, 35, 20], [0, 20, 100, 80], [45, 50]],
    ['xywh', [5, 10, 15, 25], [20, 0, 60, 100], [50, 45]],
    ['cxcywh', [12.5, 22.5, 15, 25], [50, 50, 60, 100], [50, 45]],
  ])('maps %s boxes', async (format, inTensor, inSource, sides) => {
    const transform = await letterbox();
    const fractions = inTensor.map((value, i) => value / sides[i % 2]);
    expect(transform.boxesToSource([...inTensor, ...inTensor], { format })).toEqual([...inSource, ...inSource]);
    expect(transform.boxesToSource([inTensor], { format })).toEqual([inSource]);
    expect(transform.boxesToTensor(Int32Array.from(inSource), { format })).toEqual(Float32Array.from(inTensor));
    expectNear(transform.boxesToSource(fractions, { format, normalized: true }), inSource, 1e-9);
    expectNear(transform.boxesToTensor(inSource, { format, normalized: true }), fractions, 1e-9);
  });

  test('refuses malformed points and boxes', async () => {
    const transform = await letterbox();
    expect(() => transform.toSource(1, 2)).toThrow('[x, y]');
    expect(() => transform.boxesToSource([1, 2, 3, 4])).toThrow(`'format'`);
    expect(() => transform.boxesToSource([1, 2, 3], { format: 'xyxy' })).toThrow('four numbers');
  });
});

describe('bad input', () => {
  const good = gray(4, 4);
  const detached = gray(4, 4);
  structuredClone(detached.data, { transfer: [detached.data.buffer] });

  test.each(
    [
      ['INVALID_INPUT', 'has 16 bytes', { ...good, format: 'NV12' }],
      ['INVALID_INPUT', 'has 0 bytes', detached],
      ['INVALID_INPUT', `'width'`, { ...good, width: 0 }],
      ['INVALID_INPUT', 'stride is 3', { ...good, stride: 3 }],
      ['INVALID_INPUT', `'format'`, { ...good, format: undefined }],
      ['INVALID_INPUT', 'Float32Array', { ...good, data: new Float32Array(16) }],
      ['INVALID_INPUT', `'colorSpace'`, { ...good, height: 2, format: 'I420', colorSpace: { matrix: '709' } }],
      ['INVALID_INPUT', 'Null', null],
      ['INVALID_INPUT', 'await', Promise.resolve(good)],
      ['INVALID_INPUT', `no option 'widht'`, good, { widht: 2 }],
      ['INVALID_INPUT', `'height'`, good, { height: 0 }],
      ['INVALID_INPUT', 'scale: 1', good, { mean: 127.5, std: 127.5 }],
      ['INVALID_INPUT', 'has 2 values', good, { mean: [0, 0] }],
      ['INVALID_INPUT', `'std'`, good, { std: 0 }],
      ['INVALID_INPUT', 'beyond float32', good, { std: 1e-300 }],
      ['INVALID_INPUT', `'pad'`, good, { pad: 0.5 }],
      ['INVALID_INPUT', `'float32'`, good, { dtype: 'uint8', scale: 1 }],
      ['INVALID_INPUT', `'maxSide'`, good, { maxSide: 16, multipleOf: 32 }],
      ['INVALID_INPUT', 'needs 48', good, { into: new Float32Array(3) }],
      ['INVALID_INPUT', 'Uint8Array', good, { into: new Uint8Array(48) }],
      ['LIMIT_EXCEEDED', 'the image is 65536 by 65536', { ...good, width: 65536, height: 65536 }],
      ['LIMIT_EXCEEDED', 'the tensor is', good, { width: 2 ** 32 + 1 }],
      ['LIMIT_EXCEEDED', 'bytes', good, { width: 16384 }],
    ].map(([code, cause, source, options]) => ({ code, cause, source, options })),
  )('$code names $cause, and the next call works', async ({ code, cause, source, options }) => {
    const error = { name: 'OcellusError', code, message: expect.stringContaining(cause) };
    await expect(preprocess(source, options)).rejects.toMatchObject(error);
    expect(await grayLevels(good)).toEqual(Array.from(good.data));
  });
});
