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
  /** An array of the tensor's type and length, to fill in place of a new one. */
  into?: ImageArrays[Type];
}

export interface PreprocessResult<Type extends ImageDType = ImageDType> {
  tensor: Tensor<ImageArrays[Type]>;
  transform: Transform;
}
