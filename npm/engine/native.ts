// The types of what bindings/ exports. Calls that can fail go through Engine.call.
import type { ErrorCode } from '../errors.js';
import type { RunnerOptions } from '../runner.js';
import type { DType } from '../tensor.js';
import type { ProfileStep, SessionInfo, TelemetryEvent, TensorInfo } from '../types.js';

export interface NativeObject {
  delete(): void;
}

export interface NativeBuffer extends NativeObject {
  /** Gives the address. Growing discards the contents. */
  reserve(bytes: number): number;
}

export interface NativeModel extends Pick<SessionInfo, 'format' | 'stateful' | 'relaxedSimd'> {
  inputs: TensorInfo[];
  outputs: TensorInfo[];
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

export interface NativeSession extends NativeObject {
  addWeights(name: string, file: NativeBuffer): void;
  /** An array has the names of the weight files that are missing. */
  load(file: NativeBuffer, options: RunnerOptions & { record: boolean }): NativeModel | string[];
  outputs(): NativeTensor[];
  bind(shapes: (readonly number[])[]): NativeBinding;
  advance(milliseconds: number): boolean;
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
  _ocellus_serve?: unknown;
  __emscripten_stack_restore?: unknown;
}

export type NativeFactory = (settings: {
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}) => Promise<NativeModule>;
