// The public types of `preprocess`. Those of the browser are structural, so that no DOM library is needed.
import type { Tensor } from '../tensor.js';
import type { Transform } from './transform.js';

export type TensorFormat = 'RGB' | 'BGR' | 'GRAY' | 'RGBA' | 'BGRA';
export type RawFormat = TensorFormat | 'NV12' | 'NV21' | 'I420';

export interface RawImage {
  /** The planes of a YUV format follow each other. */
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
  readonly format: RawFormat;
  /** The bytes from one row to the next, in the first plane. */
  readonly stride?: number;
  /** For YUV, with the names of WebCodecs. The default is BT.601 in limited range. */
  readonly colorSpace?: { readonly matrix?: string | null; readonly fullRange?: boolean | null };
}

export interface ImageSize {
  readonly width: number;
  readonly height: number;
}

type ImageDataLike = ImageSize & { readonly data: Uint8ClampedArray; readonly colorSpace: string };
type CanvasLike = ImageSize & { getContext(id: never): unknown };
type ImageBitmapLike = ImageSize & { close(): void };
type ImageElementLike = { readonly naturalWidth: number };
type VideoElementLike = { readonly videoWidth: number };
type VideoFrameLike = { readonly codedWidth: number; close(): void };
type BlobLike = { readonly size: number; arrayBuffer(): Promise<ArrayBuffer> };

/** Bytes and blobs hold an encoded file. In Node, a string or a `file:` URL names one. */
export type ImageSource =
  | RawImage
  | ImageDataLike
  | CanvasLike
  | ImageBitmapLike
  | ImageElementLike
  | VideoElementLike
  | VideoFrameLike
  | BlobLike
  | ArrayBufferLike
  | ArrayBufferView
  | string
  | { readonly href: string };

/** One number for all channels, or one for each channel of the tensor, in its order. */
export type PerChannel = number | ArrayLike<number>;

export interface ImageArrays {
  float32: Float32Array;
  uint8: Uint8Array;
  int8: Int8Array;
}

export type ImageDType = keyof ImageArrays;

/** In the source's pixels. */
export interface Rectangle extends ImageSize {
  /** The top-left corner, before the rectangle is turned. */
  readonly x: number;
  readonly y: number;
  /** Degrees clockwise about its centre. */
  readonly angle?: number;
}

/** Four points `[x, y]`, which become the top-left, top-right, bottom-right and bottom-left corners of the crop. */
export type Quadrilateral = readonly ArrayLike<number>[];

export type Region = Rectangle | Quadrilateral;

export interface ImageOptions<Type extends ImageDType = ImageDType> {
  /** With only one of `width` and `height` the other follows the aspect ratio; with neither, the source's size. */
  width?: number;
  height?: number;
  /** Scales the size down until its longer side is at most this. */
  maxSide?: number;
  /** Rounds both sides to the nearest multiple that keeps within `maxSide`. */
  multipleOf?: number;
  /** Default `'stretch'`. `'contain'` pads and `'cover'` crops, to keep the aspect ratio. */
  fit?: 'stretch' | 'contain' | 'cover';
  /** Default `'center'`. */
  align?: 'center' | 'start';
  /** The padding, in levels from 0 to 255, before normalising. Default 0. */
  pad?: PerChannel;
  /** Default `'RGB'`. */
  format?: TensorFormat;
  /** Default `'NCHW'`. */
  layout?: 'NCHW' | 'NHWC';
  /** Default `'float32'`. `'uint8'` gets the pixel, and `'int8'` the pixel − 128. */
  dtype?: Type;
  /** value = (pixel × scale − mean) / std. Default 1/255. */
  scale?: PerChannel;
  /** Default 0. */
  mean?: PerChannel;
  /** Default 1. */
  std?: PerChannel;
  /** Default `'bilinear'`. */
  filter?: 'bilinear' | 'nearest' | 'bicubic';
  /** False (the default) resizes as OpenCV does, and true as Pillow does. */
  antialias?: boolean;
  /** Parts of the source to cut into one batch, each framed as a source of its own would be. */
  regions?: readonly Region[];
  /** From source to tensor: 3×3, row-major, in the coordinates of a `Transform`. */
  matrix?: ArrayLike<number>;
  /** Degrees clockwise, in quarter turns. */
  rotate?: 0 | 90 | 180 | 270 | -90 | -180 | -270;
  /** Flips from left to right, after `rotate`. */
  mirror?: boolean;
  /**
   * Who turns a video frame's YUV into RGB. The default, `'engine'`, gives the same colours everywhere.
   * With `'browser'` they vary, but a GPU session takes the frame as a texture, and never reads its pixels.
   */
  colorConversion?: 'engine' | 'browser';
  /** An array of the tensor's type and length, to fill in place of a new one. */
  into?: ImageArrays[Type];
}

export interface PreprocessResult<Type extends ImageDType = ImageDType> {
  tensor: Tensor<ImageArrays[Type]>;
  transform: Transform;
}

export interface RegionsResult<Type extends ImageDType = ImageDType> {
  /** Its batch has an image for each region. */
  tensor: Tensor<ImageArrays[Type]>;
  transforms: Transform[];
}
