// Every format, filter and wrap, timed alone. A path on scalar code would stand out among its neighbours.

/** @import { Path } from '../types.js' */

const FRAME = { width: 640, height: 480 };
const TENSOR = { width: 224, height: 224 };

const SOURCE_FORMATS = ['RGBA', 'BGRA', 'RGB', 'BGR', 'GRAY', 'NV12', 'NV21', 'I420'];
const TENSOR_FORMATS = ['RGB', 'BGR', 'GRAY', 'RGBA', 'BGRA'];
const FILTERS = ['nearest', 'bilinear', 'bicubic'];
const PROCESS_FORMATS =
  'RGBA RGB BGR GRAY BGRA YCrCb YUV HSV XYZ BGR555 BGR565 YUV_NV21 YUV_NV12 YUV_I420 HSV_FULL'.split(' ');

/** From the tensor to the frame. The last two reach beyond its edges. */
const TRANSFORMS = {
  scale: [FRAME.width / TENSOR.width, 0, 0, 0, FRAME.height / TENSOR.height, 0, 0, 0, 1],
  affine: [2.5, -0.9, 130, 0.9, 2.5, -130, 0, 0, 1],
  perspective: [2.5, -0.9, 130, 0.9, 2.5, -130, 0.0005, 0.0003, 1],
};
/** From the frame to the tensor. */
const MATRICES = {
  affine: [0.35, 0.13, -30, -0.13, 0.35, 60, 0, 0, 1],
  perspective: [0.35, 0.13, -30, -0.13, 0.35, 60, 0.0002, 0.0001, 1],
};

/**
 * @param {string} table
 * @param {string[]} rows
 * @param {Record<string, (row: string) => Pick<Path, 'format' | 'options' | 'process'>>} columns
 * @returns {Path[]}
 */
function grid(table, rows, columns) {
  return rows.flatMap((row) =>
    Object.entries(columns).map(([column, settingsOf]) => {
      return { name: `${table}: ${row}, ${column}`, table, row, column, ...settingsOf(row) };
    }),
  );
}

/**
 * @template Value
 * @param {string[]} firsts
 * @param {string[]} seconds
 * @param {(first: string, second: string) => Value} valueOf
 */
function pairs(firsts, seconds, valueOf) {
  return Object.fromEntries(firsts.flatMap((a) => seconds.map((b) => [`${a} ${b}`.trim(), valueOf(a, b)])));
}

export const PATHS = [
  ...grid(
    'preprocess by source',
    SOURCE_FORMATS,
    pairs(FILTERS, ['', 'antialias'], (filter, antialias) => (format) => ({
      format,
      options: { filter, antialias: Boolean(antialias) },
    })),
  ),
  ...grid(
    'preprocess by tensor',
    TENSOR_FORMATS,
    pairs(['NCHW', 'NHWC'], ['float32', 'uint8', 'int8'], (layout, dtype) => (format) => ({
      options: { format, layout, dtype },
    })),
  ),
  ...grid(
    'Warps by source',
    SOURCE_FORMATS,
    pairs(Object.keys(MATRICES), FILTERS, (kind, filter) => (format) => ({
      format,
      options: { filter, matrix: Reflect.get(MATRICES, kind) },
    })),
  ),
  ...grid('ImageProcess by format', PROCESS_FORMATS, {
    'as source': (sourceFormat) => ({ process: { sourceFormat, destFormat: 'RGB', transform: TRANSFORMS.scale } }),
    'as destination': (destFormat) => ({ process: { sourceFormat: 'RGB', destFormat, transform: TRANSFORMS.scale } }),
  }),
  ...grid(
    'ImageProcess by wrap',
    ['CLAMP_TO_EDGE', 'ZERO', 'REPEAT'],
    pairs(Object.keys(TRANSFORMS), FILTERS, (kind, filter) => (wrap) => ({
      process: {
        sourceFormat: 'RGBA',
        destFormat: 'RGB',
        wrap,
        filterType: filter.toUpperCase(),
        transform: Reflect.get(TRANSFORMS, kind),
      },
    })),
  ),
];

/** Enough for any format. */
const data = Uint8Array.from({ length: FRAME.width * FRAME.height * 4 }, (_, i) => Math.imul(i, 0x9e3779b1) >>> 24);

/**
 * @param {any} ocellus
 * @param {Path} path
 * @returns {Promise<{ run: () => Promise<unknown>, pixels: number }>}
 */
export async function preparePath({ preprocess, ImageProcess }, { format = 'RGBA', options, process }) {
  const pixels = TENSOR.width * TENSOR.height;
  if (process) {
    const converter = await ImageProcess.create({ outputType: 'uint8', ...process });
    const image = { data, ...FRAME };
    const size = { ...TENSOR, into: converter.convert(image, TENSOR).data };
    return { pixels, run: async () => converter.convert(image, size) };
  }
  const source = { data, ...FRAME, format };
  const { tensor } = await preprocess(source, { ...TENSOR, ...options });
  const settings = { ...TENSOR, ...options, into: tensor.data };
  return { pixels, run: () => preprocess(source, settings) };
}
