// What a Session needs of a model, whether that is in this thread or in a worker.
import type { GpuOptions } from './gpu/access.js';
import type { BufferInput, BufferOutput, CallerBuffers } from './gpu/caller-buffers.js';
import type { DeviceSource } from './gpu/exchange.js';
import type { Settings } from './image/options.js';
import { copyOfPixels, type Picture } from './image/pixels.js';
import type { Transform } from './image/transform.js';
import { ARRAY_TYPES, copyInto, holds, type DType, type TensorData } from './tensor.js';
import type { ProfileStep, SessionInfo, TelemetryEvent, TensorInfo } from './types.js';

export interface RawTensor {
  data: TensorData;
  shape: readonly number[];
}

/** An input that is made where it is wanted, in one or both of these ways. */
export interface MadeInput {
  shape: readonly number[];
  write?: (address: number, bytes: number) => void;
  onDevice?: () => DeviceSource;
}

/** An input that is to be made from a picture. */
export interface ImageFeed {
  /** Its position among the model's inputs. */
  input: number;
  picture: Picture;
  settings: Settings;
  hasBatchAxis: boolean;
  /** The model takes one region at a time. */
  oneByOne: boolean;
}

export interface RunRequest {
  /** In the model's order, without the image. */
  inputs: (RawTensor | BufferInput)[];
  image?: ImageFeed;
  /** For each output, the length that the caller's array has, if there is one. */
  lengths: (number | undefined)[];
  /** For each output, the caller's GPU buffer, if there is one. */
  buffers?: (BufferOutput | undefined)[];
  /** Whether the arrays are still the caller's, and so must be used or copied before the call returns. */
  borrowed: boolean;
}

export interface Results {
  outputs: RawTensor[];
  /** If not, the arrays are views of the engine's memory that are good only while they are collected. */
  owned: boolean;
  /** One for each region of the image. */
  transforms: Transform['data'][];
}

export type Collect<Result> = (results: Results) => Result;

/** What an .onnx file says of an input or output, beyond its `TensorInfo`. */
export interface Declaration {
  name: string;
  isFloat16: boolean;
  /** Empty for a size that has none. */
  sizeNames: string[];
}

export interface ModelDescription {
  declarations: Declaration[];
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  info: SessionInfo;
  /** How many the file has. */
  operators: number;
}

export interface ModelFiles {
  model: Uint8Array<ArrayBuffer>;
  /** By the names that the model has for them. */
  weights: [string, Uint8Array<ArrayBuffer>][];
}

/** What a load gives in place of a runner: the weight files that it needs, and the model's bytes back. */
export interface MissingWeights {
  missing: string[];
  model: Uint8Array<ArrayBuffer>;
}

export interface RunnerOptions extends GpuOptions {
  threads: number;
  outputs: readonly string[];
  signature: string;
  /** Run the CPU's nodes on their reference code, perhaps with no passes before. */
  reference?: boolean | 'unoptimized';
  /** End the model after this many operators. Its outputs are what those hand on. */
  firstOperators?: number;
  /** The model will not run, so its file may hold only a graph. */
  onlyToInspect?: boolean;
}

export type Listener = (event: TelemetryEvent) => void;

/** Calls take effect in the order in which they were made. */
export interface Runner {
  readonly description: ModelDescription;
  /** Whether a browser's image is best left unread, for a GPU or a worker to take as it is. */
  readonly takesDrawables: boolean;
  /** Present if the model was loaded onto the caller's device. */
  readonly callerBuffers?: CallerBuffers;
  run<Result>(request: RunRequest, collect: Collect<Result>, signal?: AbortSignal): Promise<Result>;
  runSync?<Result>(request: RunRequest, collect: Collect<Result>): Result;
  profile(request: RunRequest): Promise<ProfileStep[]>;
  reset(): Promise<void>;
  dispose(): Promise<void>;
}

export function copyOf({ data, shape }: RawTensor): RawTensor {
  // Not `slice`, which on a Node Buffer gives a view.
  const copy: TensorData = (Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array).slice.call(data);
  return { data: copy, shape: [...shape] };
}

/** Copies those of the caller's GPU buffers that have not been read yet. */
export function captureBuffers({ inputs }: RunRequest): void {
  for (const input of inputs) if ('capture' in input) input.capture();
}

/** The same request, on arrays and buffers of its own. It takes those `spares` that fit, since new memory is slow to touch. */
export function capture(request: RunRequest, spares: ArrayBuffer[] = []): RunRequest {
  if (!request.borrowed) return request;
  const { inputs, image } = request;
  const intoSpare = <Holder extends { data: TensorData | Uint8ClampedArray }>(holder: Holder): Holder | undefined => {
    const position = spares.findIndex(({ byteLength }) => byteLength > 0 && byteLength === holder.data.byteLength);
    if (position < 0) return undefined;
    const dtype = (Object.keys(ARRAY_TYPES) as DType[]).find((candidate) => holds(holder.data, candidate)) as DType;
    const data = new ARRAY_TYPES[dtype](spares.splice(position, 1)[0] as ArrayBuffer, 0, holder.data.length);
    copyInto(data, holder.data as TensorData);
    return { ...holder, data };
  };
  captureBuffers(request);
  return {
    ...request,
    borrowed: false,
    inputs: inputs.map((input) =>
      'data' in input ? (intoSpare({ ...input, shape: [...input.shape] }) ?? copyOf(input)) : input,
    ),
    image:
      image && 'data' in image.picture
        ? { ...image, picture: intoSpare(image.picture) ?? copyOfPixels(image.picture) }
        : image,
  };
}

/** Frees what was captured for a request, once it has settled. It is harmless twice. */
export function release({ inputs, image }: RunRequest): void {
  for (const input of inputs) if ('release' in input) input.release();
  if (image && 'drawable' in image.picture) image.picture.drawable.close();
}
