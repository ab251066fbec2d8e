// The types of what bindings/image.cpp exports.
import type { NativeModule, NativeObject } from '../engine/native.js';
import type { Settings } from './options.js';
import type { Pixels } from './pixels.js';
import type { ImageSize } from './types.js';

export interface NativeImagePlan {
  /** The address at which the source's bytes belong. */
  pixels: number;
  /** The address of uint32 pairs: where each range of needed bytes begins and ends. */
  ranges: number;
  rangeCount: number;
  shape: number[];
  /** From source to tensor, for each region. */
  matrices: number[][];
  tensorSize: ImageSize;
  sourceSize: ImageSize;
}

export interface NativeImageJob extends NativeObject {
  /** Checks the sizes, and reads no pixel. */
  prepare(pixels: Pixels, settings: Settings): NativeImagePlan;
  /** Gives the address of the tensor, which is the job's own where `address` is 0. */
  write(region: number, address: number): number;
}

export interface NativeImageModule extends NativeModule {
  ImageJob: new () => NativeImageJob;
}
