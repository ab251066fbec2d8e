// Checks tensors and `into` arrays against a model, before anything runs.
import { classOf, isRecord, quoteAll } from './checks.js';
import { invalidInput } from './errors.js';
import type { BufferOutput, CallerBuffers } from './gpu/caller-buffers.js';
import type { RunRequest } from './runner.js';
import { ARRAY_TYPES, checkShape, holds, type DType, type TensorData } from './tensor.js';
import type { TensorInfo } from './types.js';

function rejectUnknownNames(given: object, known: readonly TensorInfo[], what: string): void {
  for (const name of Object.keys(given)) {
    if (known.some((tensor) => tensor.name === name)) continue;
    invalidInput(
      `the model has no ${what} '${name}'; it has ${quoteAll(known.map((tensor) => tensor.name)) || 'none'}`,
    );
  }
}

/** Refuses what a typed array would silently wrap or truncate. */
function fromPlainArray(values: unknown[], dtype: DType, what: string): TensorData {
  const data: Record<number, unknown> = new ARRAY_TYPES[dtype](values.length);
  const isFloat = dtype.startsWith('float');
  for (let i = 0; i < values.length; i++) {
    const value = dtype === 'bool' && typeof values[i] === 'boolean' ? Number(values[i]) : values[i];
    const isNumber = isFloat ? typeof value === 'number' : typeof value === 'bigint' || Number.isInteger(value);
    const stored = isNumber && (!isFloat && dtype.endsWith('64') ? BigInt(value as number) : Number(value));
    if (isNumber) data[i] = stored;
    if (!isNumber || (!isFloat && data[i] !== stored))
      invalidInput(`element ${i} of ${what} is ${String(value)}, which ${dtype} cannot hold`);
  }
  return data as TensorData;
}

const isGpuBuffer = (data: unknown): data is GPUBuffer => isRecord(data) && typeof data.mapAsync === 'function';

function refuseGpuBuffer(what: string): never {
  invalidInput(
    `${what} is a GPU buffer, which needs a session that was loaded with its 'device' and { backend: 'webgpu' }`,
  );
}

function checkInput(
  given: unknown,
  { name, dtype, shape: declared }: TensorInfo,
  buffers?: CallerBuffers,
): RunRequest['inputs'][number] {
  const what = `the input '${name}'`;
  if (given === undefined) invalidInput(`${what} is missing; it takes ${dtype}[${declared.join(', ')}]`);
  if (!isRecord(given) || given.data === undefined) invalidInput(`${what} must be an object with 'data' and 'shape'`);
  if (given.dtype !== undefined && given.dtype !== dtype)
    invalidInput(`${what} must be ${dtype}, not ${given.dtype as string}`);
  if (isGpuBuffer(given.data)) return buffers?.input(given.data, given.shape, dtype, what) ?? refuseGpuBuffer(what);
  const data = Array.isArray(given.data) ? fromPlainArray(given.data, dtype, what) : given.data;
  if (!holds(data, dtype))
    invalidInput(`${what} is ${dtype}, so its data must be a ${ARRAY_TYPES[dtype].name}, not a ${classOf(data)}`);
  checkShape(given.shape, data.length, what);
  return { data, shape: given.shape };
}

/** In the model's order. The data is still the caller's. The engine checks the sizes. */
export function checkInputs(
  inputs: unknown,
  expected: readonly TensorInfo[],
  buffers?: CallerBuffers,
): RunRequest['inputs'] {
  const isBareTensor = isRecord(inputs) && (ArrayBuffer.isView(inputs.data) || isGpuBuffer(inputs.data));
  if (!isRecord(inputs) || isBareTensor || classOf(inputs) === 'Map') {
    invalidInput(
      `the inputs must be an object of tensors by name, as in { '${expected[0]?.name ?? ''}': { data, shape } }`,
    );
  }
  rejectUnknownNames(inputs, expected, 'input');
  return expected.map((info) =>
    checkInput(Object.hasOwn(inputs, info.name) ? inputs[info.name] : undefined, info, buffers),
  );
}

/** In the model's order, with gaps. Lengths are checked once the output shapes are known. */
export function checkInto(
  into: Readonly<Record<string, unknown>>,
  outputs: readonly TensorInfo[],
  buffers?: CallerBuffers,
): (TensorData | BufferOutput | undefined)[] {
  rejectUnknownNames(into, outputs, 'output');
  return outputs.map(({ name, dtype }) => {
    const array = Object.hasOwn(into, name) ? into[name] : undefined;
    if (array === undefined || holds(array, dtype)) return array;
    const what = `'into' for the output '${name}'`;
    if (isGpuBuffer(array)) return buffers?.output(array, what) ?? refuseGpuBuffer(what);
    return invalidInput(`'into' needs a ${ARRAY_TYPES[dtype].name} for the output '${name}', not a ${classOf(array)}`);
  });
}
