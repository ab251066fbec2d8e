// The types of what bindings/ exports. Calls that can fail go through Engine.call.
import type { ErrorCode } from '../errors.js';
import type { GpuOptions } from '../gpu/access.js';
import type { BatchRecord, GpuSettings, Routes } from '../gpu/records.js';
import type { Declaration, RunnerOptions } from '../runner.js';
import type { DType } from '../tensor.js';
import type { ProfileStep, SessionInfo, TelemetryEvent, TensorInfo } from '../types.js';

export interface NativeObject {
  delete(): void;
}

export interface NativeBuffer extends NativeObject {
  /** Gives the address. Growing discards the contents. */
  reserve(bytes: number): number;
}

export interface NativeModel extends Pick<SessionInfo, 'format' | 'backend' | 'stateful' | 'relaxedSimd'> {
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  declarations: Declaration[];
  /** How many the file has. */
  operators: number;
  /** A run is known to take more than one plan. */
  hasStages: boolean;
  metadata: [string, string][];
}

export interface NativeTensor {
  address: number;
  length: number;
  dtype: DType;
  shape: number[];
}

export interface NativeBinding {
  inputs: NativeTensor[];
  /** If absent, the binding serves one run, after which the outputs are known. */
  outputs?: NativeTensor[];
}

export type NativeStep = Omit<ProfileStep, 'ms'>;

export interface NativeOptions extends Omit<RunnerOptions, keyof GpuOptions> {
  record: boolean;
}

export interface NativeSession extends NativeObject {
  addWeights(name: string, file: NativeBuffer): void;
  /** Gives the names of the weight files that are missing. If there are none, `open` comes next. */
  load(file: NativeBuffer, options: NativeOptions): string[];
  gainsFromGpu(): boolean;
  open(gpu: GpuSettings | undefined): NativeModel;
  outputs(): NativeTensor[];
  bind(shapes: (readonly number[])[]): NativeBinding;
  /** For another run on a binding that has no `outputs`. Gives its inputs. */
  bindAgain(): NativeTensor[];
  /** 0 when the run is done, -1 when it yields, and otherwise the batch that it waits for. */
  advance(milliseconds: number): number;
  liveBatches(): number[];
  batch(id: number): BatchRecord;
  /** After `bind`: keeps these inputs and outputs on the device where it can, until `cancel`. */
  routeOnDevice(inputs: number[], outputs: number[]): Routes;
  /** Gives the address of a constant buffer's contents, which it puts into `target`. */
  fillBuffer(id: number, target: NativeBuffer): number;
  moveToCpu(): void;
  cancel(): void;
  reset(): void;
  record(on: boolean): void;
  events(): TelemetryEvent[];
  steps(): NativeStep[];
  graphText(): string;
}

export interface NativeSlot {
  isOutput: boolean;
  index: number;
}

export interface NativeArgument {
  flag?: boolean;
  storage: number;
  contents: number[];
}

export type SchemaQuery =
  'isMutable' | 'mayAlias' | 'mayContainAlias' | 'mayHoldAlias' | 'isNondeterministic' | 'hasArgument';

export interface NativeModule {
  Buffer: new () => NativeBuffer;
  Session: new () => NativeSession;
  setErrorHandler(handler: (code: ErrorCode, message: string) => void): void;
  askSchema(
    signature: string,
    bindings: [string | number, NativeArgument][],
    query: SchemaQuery,
    a: unknown,
    b: unknown,
  ): boolean;
  operatorSignatures(): string[];
  operatorNames(format: SessionInfo['format']): string[];
  useTallTiles(): void;
  /** Only in the builds with threads. */
  _ocellus_report_crash?: unknown;
  _ocellus_serve?: unknown;
  __emscripten_stack_restore?: unknown;
}

export type NativeFactory = (settings: {
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}) => Promise<NativeModule>;
