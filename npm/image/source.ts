// Tells the kinds of source apart.
import { decodeImage, readHostImage } from '#host/images.js';

import { classOf, isRecord } from '../checks.js';
import { invalidInput, messageOf, OcellusError } from '../errors.js';
import { rawPixels, type Picture, type Pixels, type Reading } from './pixels.js';
import type { ImageSource, RawImage } from './types.js';

function read(source: unknown, reading: Reading): Picture | Promise<Picture> {
  const type = classOf(source);
  if (ArrayBuffer.isView(source)) {
    return decodeImage(new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice(), reading);
  }
  if (type.endsWith('ArrayBuffer')) return read(new Uint8Array(source as ArrayBuffer), reading);
  if (type === 'Blob' || type === 'File') return decodeImage(source as Blob, reading);
  const pixels = readHostImage(source, reading);
  if (pixels) return pixels;
  if (isRecord(source) && 'data' in source) return rawPixels(source as unknown as RawImage);
  return invalidInput(
    type === 'Promise'
      ? 'the image is a Promise; await it first'
      : `an image must be { data, width, height, format }, an encoded file or a browser's image object, not ${type}`,
  );
}

/**
 * Pixels that come at once may still be the caller's. Pixels that are promised are our own, and
 * were captured before this returned. Whatever the platform throws becomes an OcellusError.
 */
export function readImage(source: ImageSource, reading: Reading & { asDrawable?: undefined }): Pixels | Promise<Pixels>;
export function readImage(source: ImageSource, reading: Reading): Picture | Promise<Picture>;
export function readImage(source: ImageSource, reading: Reading): Picture | Promise<Picture> {
  const refuse = (cause: unknown): never => {
    if (cause instanceof OcellusError) throw cause;
    const type = classOf(source);
    const name =
      type === 'String' || type === 'URL'
        ? `the image '${(source as string | URL).toString()}'`
        : `the ${type} as an image`;
    throw new OcellusError('INVALID_INPUT', `could not read ${name}: ${messageOf(cause)}`, { cause });
  };
  try {
    const pixels = read(source, reading);
    return 'then' in pixels ? pixels.catch(refuse) : pixels;
  } catch (cause) {
    return refuse(cause);
  }
}
