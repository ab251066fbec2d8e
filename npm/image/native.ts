// The types of what bindings/image.cpp and bindings/image_process.cpp export.
import type { NativeModule, NativeObject } from '../engine/native.js';
import type { Settings } from './options.js';
import type { PixelForm } from './pixels.js';
import type { ProcessImage, ProcessSettings } from './process-options.js';
import type { ImageSize } from './types.js';

export interface NativeStaging {
  /** The address at which the source's bytes belong. */
  pixels: number;
  /** The address of uint32 pairs: where each range of needed bytes begins and ends. */
  ranges: number;
  rangeCount: number;
}

export interface NativeImagePlan extends NativeStaging {
  shape: number[];
  /** From source to tensor, for each region. */
  matrices: number[][];
  tensorSize: ImageSize;
  sourceSize: ImageSize;
}

/** As src/backend/webgpu/picture_shader.h has it. */
export interface NativePictureShader {
  code: string;
  /** An address. */
  table: number;
  tableBytes: number;
  grid: [number, number];
}

export interface NativeImageJob extends NativeObject {
  /** Checks the sizes, and reads no pixel. Without data, the plan has no staging. */
  prepare(pixels: PixelForm, settings: Settings): NativeImagePlan;
  /** Nothing where the job does not suit a GPU. */
  shader(): NativePictureShader | undefined;
  /** Gives the address of the tensor, which is the job's own where `address` is 0. */
  write(region: number, address: number): number;
}

/** An image whose `format` is the configuration's source format. */
type NamedImage = ProcessImage & { format: string };

export interface NativeImageProcess extends NativeObject {
  /** Checks the sizes, and reads no pixel. */
  prepare(image: NamedImage, settings: ProcessSettings, size: ImageSize): NativeStaging & { shape: number[] };
  /** Gives the address of the tensor. */
  convert(): number;
  /** Stages the rows that the spans touch. */
  prepareDrawing(image: NamedImage, spans: number[], color: number[]): NativeStaging;
  draw(): void;
}

export interface NativeImageModule extends NativeModule {
  ImageProcess: new () => NativeImageProcess;
  ImageJob: new () => NativeImageJob;
}
