// Pixels in JavaScript memory: what every kind of source becomes before the engine sees it.
import { classOf, isRecord, quoteAll } from '../checks.js';
import { invalidInput } from '../errors.js';
import { holds } from '../tensor.js';
import type { ImageOptions, ImageSize, RawFormat, RawImage } from './types.js';

type YuvMatrix = 'bt601' | 'bt709' | 'bt2020';

export interface Pixels {
  data: Uint8Array | Uint8ClampedArray;
  width: number;
  height: number;
  format: RawFormat | 'RGBX' | 'BGRX';
  stride?: number;
  matrix?: YuvMatrix;
  fullRange?: boolean;
  /** As in a VideoFrame: the picture is shown turned clockwise by these degrees, then flipped, then stretched. */
  rotation?: number;
  flip?: boolean;
  shownSize?: ImageSize;
}

/** All but the bytes, which a texture has in their place. */
export type PixelForm = Omit<Pixels, 'data'> & { data?: Pixels['data'] };

/** A browser's image that was captured for a GPU or a worker. It is ours to close. */
export interface Drawable {
  drawable: VideoFrame | ImageBitmap;
}

export type Picture = Pixels | Drawable;

export interface Reading extends Pick<ImageOptions, 'colorConversion'> {
  /** A browser's image may come as a `Drawable`. */
  asDrawable?: boolean;
}

const YUV_FORMATS: readonly unknown[] = ['NV12', 'NV21', 'I420'];
const RAW_FORMATS = ['RGBA', 'BGRA', 'RGB', 'BGR', 'GRAY', ...YUV_FORMATS] as string[];

/** By their names in WebCodecs. */
const MATRICES = new Map<string, YuvMatrix>([
  ['smpte170m', 'bt601'],
  ['bt470bg', 'bt601'],
  ['bt709', 'bt709'],
  ['bt2020-ncl', 'bt2020'],
]);

export const isYuv = (format: unknown): boolean => YUV_FORMATS.includes(format);

/** Undefined for a matrix that the engine lacks. */
export function yuvMatrixOf(colorSpace: RawImage['colorSpace']): YuvMatrix | undefined {
  return MATRICES.get(colorSpace?.matrix ?? 'smpte170m');
}

function checkColorSpace(colorSpace: RawImage['colorSpace']): Pick<Pixels, 'matrix' | 'fullRange'> {
  const matrix = yuvMatrixOf(colorSpace);
  const fullRange = colorSpace?.fullRange ?? false;
  if (!isRecord(colorSpace ?? {}) || !matrix || typeof fullRange !== 'boolean') {
    invalidInput(
      `the image's 'colorSpace' must be { matrix, fullRange }, with a boolean 'fullRange' ` +
        `and a 'matrix' that is one of ${quoteAll(MATRICES.keys())}`,
    );
  }
  return { matrix, fullRange };
}

/** The engine checks the length of the data. */
export function checkBytesAndSizes({ data, width, height, stride }: Omit<RawImage, 'format'>): void {
  if (!holds(data, 'uint8')) {
    invalidInput(`the image's 'data' must be a Uint8Array or a Uint8ClampedArray, not ${classOf(data)}`);
  }
  for (const [name, size] of Object.entries({ width, height, stride: stride === undefined ? 1 : stride })) {
    if (!Number.isInteger(size) || size < 1) invalidInput(`the image's '${name}' must be a whole number from 1`);
  }
}

/** For raw images and ImageData. The result shares the caller's data. */
export function rawPixels(image: RawImage): Pixels {
  const { data, width, height, stride } = image;
  const format = classOf(image) === 'ImageData' ? 'RGBA' : image.format;
  checkBytesAndSizes({ data, width, height, stride });
  if (!RAW_FORMATS.includes(format)) invalidInput(`the image's 'format' must be one of ${quoteAll(RAW_FORMATS)}`);
  return { data, width, height, format, stride, ...(isYuv(format) && checkColorSpace(image.colorSpace)) };
}

export function copyOfPixels(pixels: Pixels): Pixels {
  // Not `slice`, with which a Node Buffer shares its memory. A detached array is empty, and cannot be read.
  return { ...pixels, data: pixels.data.length > 0 ? new Uint8Array(pixels.data) : new Uint8Array(0) };
}
