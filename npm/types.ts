import type { Transform } from './image/transform.js';
import type { ImageOptions } from './image/types.js';
import type { DType, GpuBufferLike, GpuTensor, GpuTensorLike, Tensor, TensorData, TensorLike } from './tensor.js';

/** A URL, a file path (in Node), or the model's bytes in any form. */
export type ModelSource = string | URL | Response | Blob | ArrayBufferLike | ArrayBufferView;

export interface LoadOptions {
  /** `'auto'`, the default, takes the GPU only when it is real hardware and the model is large enough to gain. */
  backend?: 'auto' | 'cpu' | 'webgpu';
  /** By default one for each core, up to four. A page needs cross-origin isolation for more than one. */
  threads?: number;
  /** Run off the calling thread. By default true on a page's main thread, and false elsewhere. */
  worker?: boolean;
  /** A WebGPU `GPU` object; in Node, `create([])` of the package `webgpu`. By default `navigator.gpu`. */
  gpu?: { requestAdapter: unknown };
  /** A `GPUDevice`, which stays the caller's. Its buffers can be inputs and outputs. */
  device?: { createBuffer: unknown };
  /** How the GPU stores weights and inner tensors. It always computes in float32. */
  precision?: 'float32' | 'float16';
  /** External weight files, by the names that the model has for them. By default they are looked for beside it. */
  weights?: Readonly<Record<string, ModelSource>>;
  /** The names of the tensors to return, inner ones included. */
  outputs?: readonly string[];
  /** The key of a TFLite signature. */
  signature?: string;
  signal?: AbortSignal;
  /** Download progress in bytes. `total` is absent when the server does not tell. */
  onProgress?: (progress: { loaded: number; total?: number }) => void;
  /** Receives the engine's events. Nothing ever leaves the machine. */
  telemetry?: (event: TelemetryEvent) => void;
}

export interface TensorInfo {
  readonly name: string;
  readonly dtype: DType;
  /** An unknown size is -1. */
  readonly shape: readonly number[];
  /** real = (stored - zeroPoint) × scale */
  readonly quantization?: { readonly scale: number; readonly zeroPoint: number };
}

export interface SessionInfo {
  readonly format: 'mnn' | 'tflite' | 'onnx';
  readonly backend: 'cpu' | 'webgpu';
  readonly threads: number;
  readonly relaxedSimd: boolean;
  /** Runs affect later runs, until `reset`. */
  readonly stateful: boolean;
  readonly metadata: Readonly<Record<string, string>>;
  /** Why anything is slower than it could be. */
  readonly notes: readonly string[];
}

export type Inputs = Readonly<Record<string, TensorLike | GpuTensorLike>>;
export type Outputs = Record<string, Tensor>;

/** Where outputs go, by name. */
export type Targets = Readonly<Record<string, TensorData | GpuBufferLike>>;
export type ArrayTargets = Readonly<Record<string, TensorData>>;

type OutputIn<Target> = Target extends GpuBufferLike ? GpuTensor<Target> : Tensor;

/** An output that went to a GPU buffer is a `GpuTensor`. */
export type OutputsIn<Into extends Targets> = Into extends ArrayTargets
  ? Outputs
  : { -readonly [Name in keyof Into]: OutputIn<Into[Name]> } & (string extends keyof Into ? unknown : Outputs);

export interface RunOptions<Into extends Targets = ArrayTargets> {
  signal?: AbortSignal;
  /** Arrays, by output name, to fill in place of new ones; or buffers of the session's `device`, which are not read back. */
  into?: Into;
}

export interface RunImageOptions<Into extends Targets = ArrayTargets>
  extends Omit<ImageOptions, 'into'>, RunOptions<Into> {
  /** Which input is the image, where several could be. */
  input?: string;
  /** The model's other inputs. */
  inputs?: Inputs;
}

export interface ImageResult<Into extends Targets = ArrayTargets> {
  /** With `regions`, the first axis of each counts the regions. */
  outputs: OutputsIn<Into>;
  /** With `regions`, that of the first. */
  transform: Transform;
  /** One for each region. */
  transforms: Transform[];
}

/** A video element, a MediaStream or a video track. It is structural, so that Node needs no DOM types. */
export type VideoSource = { readonly videoWidth: number } | { getVideoTracks(): unknown[] } | { readonly kind: string };

export interface StreamResult<Into extends Targets = ArrayTargets> extends ImageResult<Into> {
  /** The VideoFrame that the model saw. It is closed at the next iteration. */
  frame: typeof globalThis extends { VideoFrame: { prototype: infer Frame } } ? Frame : unknown;
  /** The frame's, in microseconds. */
  timestamp: number;
}

export interface ProfileStep {
  /** The names of the model's operators that this step runs. */
  nodes: string[];
  backend: 'cpu' | 'webgpu';
  /** `'reference'` is slow fallback code. */
  kernel: string;
  ms: number;
}

export interface Profile {
  steps: ProfileStep[];
  /** Chrome's trace format: save it as JSON and open it in the Performance panel or Perfetto. */
  trace: {
    traceEvents: {
      name: string;
      cat: string;
      ph: 'X';
      ts: number;
      dur: number;
      pid: number;
      tid: number;
      args: { nodes: string[] };
    }[];
  };
}

export type TelemetryEvent = { name: string; source: 'interpreter' | 'cpu' | 'webgpu' } & (
  | { kind: 'settings'; data: Record<string, unknown> }
  | { kind: 'status'; code: number; index?: number; subgraph?: number }
  | { kind: 'operator'; index: number; subgraph: number; microseconds: number }
);
