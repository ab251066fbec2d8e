// The types of what bindings/postprocess.cpp exports. Arrays cross as addresses.
import type { NativeModule } from '../engine/native.js';

type Numbers<Name extends string> = Record<Name, number>;

export interface NativePostprocessing extends NativeModule {
  /** In place. */
  softmax(values: number, outer: number, length: number, inner: number): void;
  topK(values: number, rows: number, length: number, k: number, bestPositions: number, bestValues: number): void;
  /** `classes` may be 0. */
  suppress(
    job: Numbers<'boxes' | 'format' | 'scores' | 'classes' | 'count' | 'scoreThreshold' | 'iouThreshold' | 'maxBoxes'>,
  ): number[];
  mapMask(
    job: Numbers<'mask' | 'step' | 'maskWidth' | 'maskHeight' | 'width' | 'height' | 'output'> & {
      matrix: number[];
      asBytes: boolean;
    },
  ): void;
}
