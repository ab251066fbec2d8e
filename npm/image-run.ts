// Preprocessing and running as one job: the pixels go straight into the model's input buffer.
import type { Engine } from './engine/engine.js';
import { invalidInput } from './errors.js';
import type { DeviceSource } from './gpu/exchange.js';
import type { Pictures } from './gpu/pictures.js';
import { ImageJob } from './image/job.js';
import { readImage } from './image/source.js';
import { awaited, type Job } from './job-queue.js';
import { copyOf, type ImageFeed, type MadeInput, type RawTensor, type Results } from './runner.js';
import { copyInto, type TensorData } from './tensor.js';

/** A picture that is ready to become tensors. */
export interface OpenImage {
  job: ImageJob;
  /** Its pixels are in a texture, so the job cannot write. */
  isTexture?: boolean;
  /** Makes the tensors of some regions, one after the other. Absent where the CPU does better. */
  onDevice?: (first: number, count: number) => DeviceSource;
}

/** Joins the results of single runs as a batched model would have given them. */
function stack(parts: RawTensor[]): RawTensor {
  const { data: first, shape } = parts[0] as RawTensor;
  const data = new (first.constructor as new (length: number) => TensorData)(first.length * parts.length);
  parts.forEach((part, i) => copyInto(data.subarray(i * first.length), part.data));
  return { data, shape: [parts.length, ...shape.slice(shape[0] === 1 ? 1 : 0)] };
}

function* openImage(engine: Engine, { picture, settings }: ImageFeed, pictures?: Pictures): Job<OpenImage> {
  if ('drawable' in picture) {
    const opened = pictures?.openAsTexture(picture.drawable, settings);
    if (opened) return opened;
    picture = yield* awaited(Promise.resolve(readImage(picture.drawable, settings)));
  }
  const job = new ImageJob(engine, picture, settings);
  return { job, onDevice: pictures?.offerFor(job, picture, settings) };
}

/** `runModel` gives views that are good until it is called again. */
export function* runOnImage(
  engine: Engine,
  feed: ImageFeed,
  pictures: Pictures | undefined,
  runModel: (image: MadeInput, run: number, runs: number) => Job<RawTensor[]>,
): Job<Results> {
  const { job, isTexture, onDevice } = yield* openImage(engine, feed, pictures);
  try {
    const transforms = job.transforms.map((transform) => transform.data);
    if (transforms.length === 0) invalidInput("the option 'regions' is empty, so there is nothing to run the model on");
    const [runs, batch] = feed.oneByOne ? [transforms.length, 1] : [1, transforms.length];
    const shape = [...(feed.hasBatchAxis ? [batch] : []), ...job.shape.slice(1)];
    const parts: RawTensor[][] = [];
    for (let run = 0; run < runs; run++) {
      const write = (address: number, bytes: number): void => {
        for (let i = 0; i < batch; i++) job.write(run * batch + i, address + (i * bytes) / batch);
      };
      const input = {
        shape,
        write: isTexture ? undefined : write,
        onDevice: onDevice && (() => onDevice(run * batch, batch)),
      };
      const outputs = yield* runModel(input, run, runs);
      if (!feed.oneByOne || !feed.settings.regions) return { outputs, owned: false, transforms };
      parts.push(outputs.map(copyOf));
    }
    const outputs = (parts[0] ?? []).map((_, i) => stack(parts.map((part) => part[i] as RawTensor)));
    return { outputs, owned: true, transforms };
  } finally {
    job.free();
  }
}
