// Image files in Node, which the optional package sharp decodes.
import { readFile } from 'node:fs/promises';

import { classOf } from '../../checks.js';
import { messageOf, OcellusError } from '../../errors.js';
import type { Pixels } from '../../image/pixels.js';

/** What we use of sharp. Its own types are missing wherever it is. */
interface Pipeline {
  toColourspace(name: 'srgb'): Pipeline;
  raw(): Pipeline;
  toUint8Array(): Promise<{ data: Uint8Array; info: { width: number; height: number; channels: number } }>;
}
type Sharp = (file: Uint8Array, options: { autoOrient: boolean; failOn: 'error' }) => Pipeline;

async function importSharp(): Promise<Sharp> {
  try {
    // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-assertion -- tsc must not look for the package.
    return ((await import('sharp' as string)) as { default: Sharp }).default;
  } catch (cause) {
    const advice = `run 'npm install sharp', or pass raw pixels (${messageOf(cause)})`;
    throw new OcellusError('UNSUPPORTED', `decoding an image in Node needs the package sharp; ${advice}`, { cause });
  }
}

export async function decodeImage(file: Uint8Array | Blob): Promise<Pixels> {
  const bytes = ArrayBuffer.isView(file) ? file : new Uint8Array(await file.arrayBuffer());
  const sharp = await importSharp();
  try {
    // By default sharp also refuses files with harmless flaws, which browsers show.
    const pipeline = sharp(bytes, { autoOrient: true, failOn: 'error' });
    const { data, info } = await pipeline.toColourspace('srgb').raw().toUint8Array();
    return { data, width: info.width, height: info.height, format: info.channels === 4 ? 'RGBA' : 'RGB' };
  } catch (cause) {
    if (!messageOf(cause).includes('pixel limit')) throw cause;
    throw new OcellusError('LIMIT_EXCEEDED', 'the image file has too many pixels to decode', { cause });
  }
}

/** Undefined for anything but a path or a file URL. */
export function readHostImage(source: unknown): Promise<Pixels> | undefined {
  if (typeof source !== 'string' && classOf(source) !== 'URL') return undefined;
  const location = String(source);
  // Given a path, sharp may answer from its cache after the file has changed.
  return readFile(/^file:/i.test(location) ? new URL(location) : location).then(decodeImage);
}
