// What a Session needs of a model, whether that is in this thread or in a worker.
import type { TensorData } from './tensor.js';
import type { ProfileStep, SessionInfo, TelemetryEvent, TensorInfo } from './types.js';

export interface RawTensor {
  data: TensorData;
  shape: readonly number[];
}

export interface RunRequest {
  /** They are captured before the call returns. */
  inputs: RawTensor[];
  /** For each output, the length that the caller's array has, if there is one. */
  lengths: (number | undefined)[];
}

/** Unless `owned`, the arrays are views of the engine's memory that are good for this call only. */
export type Collect<Result> = (outputs: RawTensor[], owned: boolean) => Result;

export interface ModelDescription {
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  info: SessionInfo;
}

export interface RunnerOptions {
  threads: number;
  outputs: readonly string[];
  signature: string;
}

export type Listener = (event: TelemetryEvent) => void;

/** Calls take effect in the order in which they were made. */
export interface Runner {
  readonly description: ModelDescription;
  run<Result>(request: RunRequest, collect: Collect<Result>, signal?: AbortSignal): Promise<Result>;
  runSync?<Result>(request: RunRequest, collect: Collect<Result>): Result;
  profile(inputs: RawTensor[]): Promise<ProfileStep[]>;
  reset(): Promise<void>;
  dispose(): Promise<void>;
}

export function copyOf({ data, shape }: RawTensor): RawTensor {
  // Not `slice`, which on a Node Buffer gives a view.
  const copy: TensorData = (Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array).slice.call(data);
  return { data: copy, shape: [...shape] };
}
