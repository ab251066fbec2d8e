// One image on its way to a tensor. It needs nothing of the host, so a worker can run it too.
import type { Engine } from '../engine/engine.js';
import { releaseFrameBytes } from './frame-bytes.js';
import type { Settings } from './options.js';
import type { PixelForm } from './pixels.js';
import { prepareJob, releaseJob, type PreparedJob } from './prepared-jobs.js';
import { copyToEngine } from './staging.js';
import { Transform } from './transform.js';

export class ImageJob {
  /** Of one region, with a batch of one. */
  readonly shape: readonly number[];
  /** One for each region, or one in all without regions. */
  readonly transforms: Transform[];
  readonly prepared: PreparedJob;
  readonly #engine: Engine;
  readonly #data: PixelForm['data'];
  #isStaged = false;

  /** Checks and allocates. The pixels are read by the first `write`. Unless it throws, `free` must follow. */
  constructor(engine: Engine, pixels: PixelForm, settings: Settings) {
    this.#engine = engine;
    this.#data = pixels.data;
    this.prepared = prepareJob(engine, pixels, settings);
    const { plan } = this.prepared;
    // Copies, as the plan may serve again.
    const [tensorSize, sourceSize] = [{ ...plan.tensorSize }, { ...plan.sourceSize }];
    this.shape = plan.shape;
    this.transforms = plan.matrices.map((matrix) => new Transform({ matrix, tensorSize, sourceSize }));
  }

  /** Writes a region's tensor at an address in the engine's memory, or else in the job's own. Gives the address. */
  write(region: number, address = 0): number {
    if (this.#data && !this.#isStaged) copyToEngine(this.#engine, this.prepared.plan, this.#data);
    this.#isStaged = true;
    return this.#engine.call(() => this.prepared.native.write(region, address));
  }

  free(): void {
    if (this.#data) releaseFrameBytes(this.#data);
    releaseJob(this.#engine, this.prepared);
  }
}
