// The options of `ImageProcess`, which have MNN's names and defaults.
import { checkOptions, oneOf, POSITIVE_INTEGER, type Rule } from '../checks.js';
import { hasFiniteNumbers, listOf, MATRIX } from './number-lists.js';
import { RULES } from './options.js';
import type { ImageArrays, RawImage } from './types.js';

// prettier-ignore
const FORMATS = [
  'RGBA', 'RGB', 'BGR', 'GRAY', 'BGRA', 'YCrCb', 'YUV', 'HSV', 'XYZ', 'BGR555', 'BGR565',
  'YUV_NV21', 'YUV_NV12', 'YUV_I420', 'HSV_FULL',
] as const;

export type ProcessFormat = (typeof FORMATS)[number];
export type ProcessDType = 'float32' | 'uint8';

/** Bytes in the source format. An ImageData is one. */
export type ProcessImage = Pick<RawImage, 'data' | 'width' | 'height' | 'stride'>;

export interface ImageProcessOptions<Type extends ProcessDType = ProcessDType> {
  /** Default `'RGBA'`. */
  sourceFormat?: ProcessFormat;
  /** Default `'RGBA'`. */
  destFormat?: ProcessFormat;
  /** Default `'NEAREST'`. */
  filterType?: 'NEAREST' | 'BILINEAR' | 'BICUBIC';
  /** Default `'CLAMP_TO_EDGE'`. */
  wrap?: 'CLAMP_TO_EDGE' | 'ZERO' | 'REPEAT';
  /** With `'ZERO'`, the level of each source channel beyond the image. Default 0. */
  paddingValue?: number;
  /** Floats are (level − mean) × normal, by the channels of the destination. Default 0. */
  mean?: ArrayLike<number>;
  /** Default 1. */
  normal?: ArrayLike<number>;
  /** From destination to source: 3×3, row-major, with whole coordinates at the centres of pixels. */
  transform?: ArrayLike<number>;
  /** [N, C, H, W], as in a .mnn model: H and W are the default size of the result. N is 1, and C is the format's. */
  shape?: ArrayLike<number>;
  /** Default `'float32'`. `'uint8'` is not normalised. */
  outputType?: Type;
}

export interface ConvertOptions<Type extends ProcessDType = ProcessDType> {
  /** By default that of `shape`, or else the source's. Only the transform resizes: without one, a smaller size crops. */
  width?: number;
  height?: number;
  /** An array of the tensor's type and length, to fill in place of a new one. */
  into?: ImageArrays[Type];
}

/** @internal */
export type ProcessSettings = ImageProcessOptions &
  Required<Pick<ImageProcessOptions, 'sourceFormat' | 'filterType' | 'outputType'>>;

const CHANNELS: Rule = [
  'a list of one to four finite numbers',
  (value) => [1, 2, 3, 4].some((count) => hasFiniteNumbers(value, count)),
];

const PROCESS_RULES: Readonly<Record<keyof ImageProcessOptions, Rule>> = {
  sourceFormat: oneOf(...FORMATS),
  destFormat: oneOf(...FORMATS),
  filterType: oneOf('NEAREST', 'BILINEAR', 'BICUBIC'),
  wrap: oneOf('CLAMP_TO_EDGE', 'ZERO', 'REPEAT'),
  // MNN's schema has a signed byte, which it uses as unsigned.
  paddingValue: [
    'a whole number from -128 to 255',
    (value) => Number.isInteger(value) && (value as number) >= -128 && (value as number) <= 255,
  ],
  mean: CHANNELS,
  normal: CHANNELS,
  transform: MATRIX,
  shape: [
    '[1, C, H, W], in whole numbers from 1',
    (value) => listOf(value).length === 4 && listOf(value).every(POSITIVE_INTEGER[1]) && listOf(value)[0] === 1,
  ],
  outputType: oneOf('float32', 'uint8'),
};

/** @internal */
export const CONVERT_RULES = { width: POSITIVE_INTEGER, height: POSITIVE_INTEGER, into: RULES.into };

/** @internal Checks the options, and copies them so that the caller may change them at once. */
export function processSettingsFrom(options: ImageProcessOptions): ProcessSettings {
  checkOptions(options, PROCESS_RULES);
  const { sourceFormat = 'RGBA', filterType = 'NEAREST', outputType = 'float32' } = options;
  const [mean, normal, transform, shape] = [options.mean, options.normal, options.transform, options.shape].map(
    (list) => list && Array.from(list),
  );
  return { ...options, sourceFormat, filterType, outputType, mean, normal, transform, shape };
}
