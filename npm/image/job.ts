// One image on its way to a tensor. It needs nothing of the host, so a worker can run it too.
import type { Engine } from '../engine/engine.js';
import type { NativeImageJob, NativeImageModule } from './native.js';
import type { Settings } from './options.js';
import type { Pixels } from './pixels.js';
import { copyToEngine } from './staging.js';
import { Transform } from './transform.js';

export class ImageJob {
  /** Of one region, with a batch of one. */
  readonly shape: number[];
  /** One for each region, or one in all without regions. */
  readonly transforms: Transform[];
  readonly #engine: Engine;
  readonly #native: NativeImageJob;

  /** Checks, allocates, and copies the pixels that are needed. Unless it throws, `free` must follow. */
  constructor(engine: Engine, pixels: Pixels, settings: Settings) {
    this.#engine = engine;
    this.#native = engine.call(() => new (engine.native as NativeImageModule).ImageJob());
    try {
      const plan = engine.call(() => this.#native.prepare(pixels, settings));
      copyToEngine(engine, plan, pixels.data);
      const { tensorSize, sourceSize } = plan;
      this.shape = plan.shape;
      this.transforms = plan.matrices.map((matrix) => new Transform({ matrix, tensorSize, sourceSize }));
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** Writes a region's tensor at an address in the engine's memory, or else in the job's own. Gives the address. */
  write(region: number, address = 0): number {
    return this.#engine.call(() => this.#native.write(region, address));
  }

  free(): void {
    this.#engine.free(this.#native);
  }
}
