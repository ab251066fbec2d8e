// The messages between a page and its engine worker.
import type { CompiledEngine } from '../engine/compile.js';
import type { ErrorCode } from '../errors.js';
import type { ModelFiles, Results, RunnerOptions, RunRequest } from '../runner.js';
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

/** A run's results, with the buffers of its request, for the next to use. */
export type RunReply = Results & { spares: ArrayBuffer[] };

/** Of a request that was captured. */
export function arraysOf({ inputs, image }: RunRequest): ArrayBuffer[] {
  return buffersOf([...inputs, ...(image ? [image.picture] : [])].filter((part) => 'data' in part));
}

export function transferablesOf(request: RunRequest): Transferable[] {
  const picture = request.image?.picture;
  return [...arraysOf(request), ...(picture && 'drawable' in picture ? [picture.drawable] : [])];
}
