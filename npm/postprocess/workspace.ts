// What the postprocessing functions share: reading their arguments, and memory in the engine.
import { classOf, isRecord } from '../checks.js';
import { getEngine, runningEngine, type Engine } from '../engine/engine.js';
import type { NativeBuffer } from '../engine/native.js';
import { invalidInput } from '../errors.js';
import { checkShape } from '../tensor.js';
import type { NativePostprocessing } from './native.js';
import type { Numbers } from './types.js';

export interface Values {
  data: ArrayLike<number>;
  shape: readonly number[];
}

export function valuesOf(given: Numbers, what: string): Values {
  const data: unknown = isRecord(given) ? given.data : given;
  const isList = Array.isArray(data)
    ? data.every((value) => typeof value === 'number')
    : /^(Float|Int|Uint)\d+/.test(classOf(data));
  if (!isList) invalidInput(`${what} must be a tensor or a list of numbers`);
  const { length } = data as ArrayLike<number>;
  const shape = isRecord(given) ? given.shape : [length];
  checkShape(shape, length, what);
  return { data: data as ArrayLike<number>, shape: [...shape] };
}

export class Workspace {
  readonly #buffers: NativeBuffer[] = [];

  constructor(private readonly engine: Engine) {}

  get heap(): ArrayBufferLike {
    return this.engine.heap;
  }

  allocate(bytes: number): number {
    const buffer = this.call((native) => new native.Buffer());
    this.#buffers.push(buffer);
    return this.call(() => buffer.reserve(bytes));
  }

  /** Gives the address of a copy in float32. */
  upload(data: ArrayLike<number>): number {
    const address = this.allocate(4 * data.length);
    new Float32Array(this.heap, address, data.length).set(data);
    return address;
  }

  call<Result>(body: (native: NativePostprocessing) => Result): Result {
    return this.engine.call(() => body(this.engine.native as NativePostprocessing));
  }

  free(): void {
    for (const buffer of this.#buffers) this.engine.free(buffer);
  }
}

/** Gives `work` the addresses of the arrays, as they were when this was called. */
export async function withArrays<Result>(
  arrays: ArrayLike<number>[],
  work: (space: Workspace, ...addresses: number[]) => Result,
): Promise<Result> {
  const running = runningEngine();
  const captured = running ? arrays : arrays.map((array) => new Float32Array(array));
  const space = new Workspace(running ?? (await getEngine()));
  try {
    return work(space, ...captured.map((array) => space.upload(array)));
  } finally {
    space.free();
  }
}
