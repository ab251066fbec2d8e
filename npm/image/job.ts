// One image on its way to a tensor. It needs nothing of the host, so a worker can run it too.
import type { Engine } from '../engine/engine.js';
import { releaseFrameBytes } from './frame-bytes.js';
import type { Settings } from './options.js';
import type { Pixels } from './pixels.js';
import { prepareJob, releaseJob, type PreparedJob } from './prepared-jobs.js';
import { copyToEngine } from './staging.js';
import { Transform } from './transform.js';

export class ImageJob {
  /** Of one region, with a batch of one. */
  readonly shape: readonly number[];
  /** One for each region, or one in all without regions. */
  readonly transforms: Transform[];
  readonly #engine: Engine;
  readonly #prepared: PreparedJob;

  /** Checks, allocates, and copies the pixels that are needed. Unless it throws, `free` must follow. */
  constructor(engine: Engine, pixels: Pixels, settings: Settings) {
    this.#engine = engine;
    this.#prepared = prepareJob(engine, pixels, settings);
    try {
      const { plan } = this.#prepared;
      copyToEngine(engine, plan, pixels.data);
      releaseFrameBytes(pixels.data);
      // Copies, as the plan may serve again.
      const [tensorSize, sourceSize] = [{ ...plan.tensorSize }, { ...plan.sourceSize }];
      this.shape = plan.shape;
      this.transforms = plan.matrices.map((matrix) => new Transform({ matrix, tensorSize, sourceSize }));
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** Writes a region's tensor at an address in the engine's memory, or else in the job's own. Gives the address. */
  write(region: number, address = 0): number {
    return this.#engine.call(() => this.#prepared.native.write(region, address));
  }

  free(): void {
    releaseJob(this.#engine, this.#prepared);
  }
}
