// Checks the options of `preprocess`, and copies them so that the caller may change them at once.
import { BOOLEAN, checkOptions, oneOf, POSITIVE_INTEGER, type Rule } from '../checks.js';
import { invalidInput } from '../errors.js';
import { listOf, MATRIX, numbersOfRegion, REGIONS } from './number-lists.js';
import type { ImageDType, ImageOptions, TensorFormat } from './types.js';

const CHANNELS: Readonly<Record<TensorFormat, number>> = { RGB: 3, BGR: 3, GRAY: 1, RGBA: 4, BGRA: 4 };
const NORMALIZING = ['scale', 'mean', 'std'] as const;
type ChannelOption = (typeof NORMALIZING)[number] | 'pad';

/** value = (integer − zeroPoint) × scale. */
interface Quantization {
  readonly scale: number;
  readonly zeroPoint: number;
}

/** Options in which each list has a number for every channel. Apart from `into`, they can be posted to a worker. */
export type Settings = Omit<ImageOptions, ChannelOption | 'regions'> &
  Partial<Record<ChannelOption, number[]>> & {
    format: TensorFormat;
    dtype: ImageDType;
    quantization?: Quantization;
    regions?: number[][];
  };

function perChannel(expected: string, fits: (value: number) => boolean = () => true): Rule {
  const isValid = (item: unknown): boolean => Number.isFinite(item) && fits(item as number);
  return [`${expected}, or a list with one for each channel`, (value) => listOf(value).every(isValid)];
}

export const RULES: Readonly<Record<keyof ImageOptions, Rule>> = {
  width: POSITIVE_INTEGER,
  height: POSITIVE_INTEGER,
  maxSide: POSITIVE_INTEGER,
  multipleOf: POSITIVE_INTEGER,
  fit: oneOf('stretch', 'contain', 'cover'),
  align: oneOf('center', 'start'),
  pad: perChannel('a whole number from 0 to 255', (level) => Number.isInteger(level) && level >= 0 && level <= 255),
  format: oneOf(...Object.keys(CHANNELS)),
  layout: oneOf('NCHW', 'NHWC'),
  dtype: oneOf('float32', 'uint8', 'int8'),
  scale: perChannel('a finite number'),
  mean: perChannel('a finite number'),
  std: perChannel('a finite number other than 0', (std) => std !== 0),
  filter: oneOf('bilinear', 'nearest', 'bicubic'),
  antialias: BOOLEAN,
  regions: REGIONS,
  matrix: MATRIX,
  rotate: [
    'a multiple of 90, in degrees clockwise',
    (value) => Number.isSafeInteger(value) && (value as number) % 90 === 0,
  ],
  mirror: BOOLEAN,
  colorConversion: oneOf('engine', 'browser'),
  into: ['a typed array', (value) => ArrayBuffer.isView(value)],
};

/** Refuses what a warp would otherwise ignore. */
function checkWarp({ regions, matrix, antialias, rotate, mirror, fit = 'stretch' }: ImageOptions): void {
  if (antialias && (regions ?? matrix)) invalidInput(`the option 'antialias' cannot go with 'regions' or 'matrix'`);
  const rival = Object.entries({ regions, rotate, mirror, fit: fit !== 'stretch' }).find(([, given]) => given);
  if (matrix && rival) invalidInput(`the option 'matrix' places the image by itself, and cannot go with '${rival[0]}'`);
}

/** With a quantisation, an integer tensor may be normalised too. */
export function settingsFrom(options: ImageOptions, quantization?: Quantization): Settings {
  checkOptions(options, RULES);
  checkWarp(options);
  const { format = 'RGB', dtype = 'float32' } = options;
  const channelsOf = (name: ChannelOption): number[] | undefined => {
    if (options[name] === undefined) return undefined;
    const values = listOf(options[name]) as number[];
    const count = CHANNELS[format];
    if (values.length !== 1 && values.length !== count) {
      invalidInput(`the option '${name}' has ${values.length} values, but the format ${format} takes ${count}`);
    }
    return values.length === count ? values : new Array<number>(count).fill(values[0] as number);
  };
  const [scale, mean, std] = NORMALIZING.map(channelsOf);

  const normalizing = NORMALIZING.find((name) => options[name] !== undefined);
  if (normalizing && dtype !== 'float32' && !quantization) {
    invalidInput(`the option '${normalizing}' needs the dtype 'float32'; ${dtype} tensors hold plain pixel levels`);
  }
  const largeMean = scale ? undefined : mean?.find((value) => Math.abs(value) > 1);
  if (largeMean !== undefined) {
    invalidInput(
      `a 'mean' of ${largeMean} looks like a pixel level, but by default pixels are scaled to 0..1 first; ` +
        `pass 'scale: 1' to normalise levels from 0 to 255`,
    );
  }
  return {
    ...options,
    format,
    dtype,
    scale,
    mean,
    std,
    pad: channelsOf('pad'),
    quantization: normalizing && quantization,
    regions: options.regions?.map(numbersOfRegion),
    matrix: options.matrix && Array.from(options.matrix),
  };
}
