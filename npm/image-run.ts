// Preprocessing and running as one job: the pixels go straight into the model's input buffer.
import type { Engine } from './engine/engine.js';
import { invalidInput } from './errors.js';
import { ImageJob } from './image/job.js';
import type { Job } from './job-queue.js';
import { copyOf, type ImageFeed, type RawTensor, type Results } from './runner.js';
import { copyInto, type TensorData } from './tensor.js';

/** An input that is written where the engine wants it. */
export interface WrittenInput {
  shape: readonly number[];
  write(address: number, bytes: number): void;
}

/** Joins the results of single runs as a batched model would have given them. */
function stack(parts: RawTensor[]): RawTensor {
  const { data: first, shape } = parts[0] as RawTensor;
  const data = new (first.constructor as new (length: number) => TensorData)(first.length * parts.length);
  parts.forEach((part, i) => copyInto(data.subarray(i * first.length), part.data));
  return { data, shape: [parts.length, ...shape.slice(shape[0] === 1 ? 1 : 0)] };
}

/** `runModel` gives views that are good until it is called again. */
export function* runOnImage(
  engine: Engine,
  feed: ImageFeed,
  runModel: (image: WrittenInput, runs: number) => Job<RawTensor[]>,
): Job<Results> {
  const job = new ImageJob(engine, feed.pixels, feed.settings);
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
      const outputs = yield* runModel({ shape, write }, runs);
      if (!feed.oneByOne || !feed.settings.regions) return { outputs, owned: false, transforms };
      parts.push(outputs.map(copyOf));
    }
    const outputs = (parts[0] ?? []).map((_, i) => stack(parts.map((part) => part[i] as RawTensor)));
    return { outputs, owned: true, transforms };
  } finally {
    job.free();
  }
}
