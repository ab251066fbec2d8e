// The messages between a page and its engine worker.
import type { CompiledEngine } from '../engine/compile.js';
import type { ErrorCode } from '../errors.js';
import type { ModelFiles, RunnerOptions, RunRequest } from '../runner.js';
import type { TelemetryEvent } from '../types.js';

export type Command =
  | { type: 'load'; compiled: CompiledEngine; files: ModelFiles; options: RunnerOptions; telemetry: boolean }
  | { type: 'run'; request: RunRequest; abortable: boolean }
  | { type: 'profile'; request: RunRequest }
  | { type: 'reset' }
  | { type: 'dispose' };

export type Request = { id: number; session: number; command: Command } | { abort: number };

export type Reply =
  | { id: number; result: unknown }
  | { id: number; code: ErrorCode; message: string }
  | { session: number; event: TelemetryEvent };

export function buffersOf(tensors: { data: ArrayBufferView }[]): ArrayBuffer[] {
  return tensors.map(({ data }) => data.buffer as ArrayBuffer);
}

/** Of a request that was captured. */
export function transferablesOf({ inputs, image }: RunRequest): Transferable[] {
  const parts = image ? [...inputs, image.picture] : inputs;
  return [
    ...buffersOf(parts.filter((part) => 'data' in part)),
    ...parts.flatMap((part) => ('drawable' in part ? [part.drawable] : [])),
  ];
}
