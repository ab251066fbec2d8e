import { getEngine, runningEngine, type Engine } from '../engine/engine.js';
import { Tensor } from '../tensor.js';
import { ImageJob } from './job.js';
import { settingsFrom, type Settings } from './options.js';
import { copyOfPixels, type Pixels } from './pixels.js';
import { readImage } from './source.js';
import { copyFromEngine, resultArray } from './staging.js';
import type { Transform } from './transform.js';
import type { ImageDType, ImageOptions, ImageSource, PreprocessResult, Region, RegionsResult } from './types.js';

function convert(engine: Engine, pixels: Pixels, settings: Settings): PreprocessResult | RegionsResult {
  const { dtype, into, regions } = settings;
  const job = new ImageJob(engine, pixels, settings);
  try {
    const { transforms } = job;
    const shape = [transforms.length, ...job.shape.slice(1)];
    const data = resultArray(dtype, shape, into);
    const length = data.length / transforms.length;
    for (const region of transforms.keys()) {
      copyFromEngine(engine, job.write(region), dtype, data.subarray(region * length, (region + 1) * length));
    }
    const tensor = new Tensor(data, shape, dtype);
    return regions ? { tensor, transforms } : { tensor, transform: transforms[0] as Transform };
  } finally {
    job.free();
  }
}

/**
 * Resizes, converts and normalises an image into a tensor, on the calling thread.
 * The source is captured before this returns, so it may at once be changed or closed.
 */
export function preprocess<Type extends ImageDType = 'float32'>(
  source: ImageSource,
  options: ImageOptions<Type> & { regions: readonly Region[] },
): Promise<RegionsResult<Type>>;
export function preprocess<Type extends ImageDType = 'float32'>(
  source: ImageSource,
  options?: ImageOptions<Type>,
): Promise<PreprocessResult<Type>>;
export async function preprocess(
  source: ImageSource,
  options: ImageOptions = {},
): Promise<PreprocessResult | RegionsResult> {
  const settings = settingsFrom(options);
  const read = readImage(source, settings);
  const borrowed = 'data' in read;
  const pixels = borrowed ? read : await read;
  const running = runningEngine();
  const captured = borrowed && !running ? copyOfPixels(pixels) : pixels;
  return convert(running ?? (await getEngine()), captured, settings);
}
