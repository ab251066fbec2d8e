import { getEngine, type Engine } from '../engine/engine.js';
import { invalidInput, OcellusError } from '../errors.js';
import { ARRAY_TYPES, copyInto, Tensor, type TensorData } from '../tensor.js';
import { ImageJob } from './job.js';
import { settingsFrom, type Settings } from './options.js';
import type { Pixels } from './pixels.js';
import { readImage } from './source.js';
import type { Transform } from './transform.js';
import type { ImageArrays, ImageDType, ImageOptions, ImageSource, PreprocessResult } from './types.js';

/** Once the engine is at hand, a call does its work before it returns, which saves copying the source. */
let started: Engine | undefined;

function allocate(dtype: ImageDType, length: number): TensorData {
  try {
    return new ARRAY_TYPES[dtype](length);
  } catch (cause) {
    throw new OcellusError('OUT_OF_MEMORY', `out of memory for a tensor of ${length} elements`, { cause });
  }
}

function convert(engine: Engine, pixels: Pixels, settings: Settings): PreprocessResult {
  const { dtype, into } = settings;
  const job = new ImageJob(engine, pixels, settings);
  try {
    const length = job.shape.reduce((product, size) => product * size);
    if (into && into.length !== length) {
      invalidInput(`the option 'into' has ${into.length} elements, but [${job.shape.join(', ')}] needs ${length}`);
    }
    const address = job.write(0);
    const data = into ?? (allocate(dtype, length) as ImageArrays[ImageDType]);
    copyInto(data, new ARRAY_TYPES[dtype](engine.heap, address, length));
    return { tensor: new Tensor(data, job.shape, dtype), transform: job.transforms[0] as Transform };
  } finally {
    job.free();
  }
}

/**
 * Resizes, converts and normalises an image into a tensor with a batch of one, on the calling thread.
 * The source is captured before this returns, so it may at once be changed or closed.
 */
export async function preprocess<Type extends ImageDType = 'float32'>(
  source: ImageSource,
  options: ImageOptions<Type> = {},
): Promise<PreprocessResult<Type>> {
  const settings = settingsFrom(options);
  const read = readImage(source);
  const borrowed = 'data' in read;
  let pixels = borrowed ? read : await read;
  if (!started || started.crashed) {
    // Not `slice`, with which a Node Buffer shares its memory. A detached array is empty, and cannot be read.
    if (borrowed && pixels.data.length) pixels = { ...pixels, data: new Uint8Array(pixels.data) };
    started = await getEngine();
  }
  return convert(started, pixels, settings) as PreprocessResult<Type>;
}
