// Preparing a job takes as long as running a small one, and a video needs the same job for every
// frame. So each engine keeps the last one.
import type { Engine } from '../engine/engine.js';
import type { NativeImageJob, NativeImageModule, NativeImagePlan, NativePictureShader } from './native.js';
import type { Settings } from './options.js';
import type { PixelForm } from './pixels.js';

export interface PreparedJob {
  native: NativeImageJob;
  plan: NativeImagePlan;
  /** All that the plan depends on. Absent where the job is not worth keeping. */
  key?: string;
  /** Once a GPU has asked for it. */
  shader?: NativePictureShader;
}

/** A kept job holds room for its source and its tensor. These allow 4K in RGBA, and 1024 by 1024 in four channels. */
const LARGEST_KEPT_SOURCE = 2 ** 25;
const LARGEST_KEPT_TENSOR = 2 ** 22;

const spares = new WeakMap<Engine, PreparedJob>();

function keyOf({ data, ...form }: PixelForm, settings: Settings): string | undefined {
  // Regions and matrices change from frame to frame.
  if (settings.regions || settings.matrix || (data?.length ?? 0) > LARGEST_KEPT_SOURCE) return undefined;
  return JSON.stringify([data?.length, data?.byteOffset, form, { ...settings, into: undefined }]);
}

/** Checks and allocates, and reads no pixel. Unless it throws, `releaseJob` must follow. */
export function prepareJob(engine: Engine, pixels: PixelForm, settings: Settings): PreparedJob {
  const key = keyOf(pixels, settings);
  const spare = spares.get(engine);
  if (spare && spare.key === key) {
    spares.delete(engine);
    return spare;
  }
  const native = engine.call(() => new (engine.native as NativeImageModule).ImageJob());
  try {
    const plan = engine.call(() => native.prepare(pixels, settings));
    const elements = plan.shape.reduce((product, size) => product * size);
    return { native, plan, key: elements <= LARGEST_KEPT_TENSOR ? key : undefined };
  } catch (error) {
    engine.free(native);
    throw error;
  }
}

export function releaseJob(engine: Engine, job: PreparedJob): void {
  const unwanted = job.key ? spares.get(engine) : job;
  if (job.key) spares.set(engine, job);
  if (unwanted) engine.free(unwanted.native);
}
