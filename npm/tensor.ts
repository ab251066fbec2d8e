import { classOf } from './checks.js';
import { invalidInput } from './errors.js';

export type DType =
  'float32' | 'float64' | 'int8' | 'uint8' | 'int16' | 'uint16' | 'int32' | 'uint32' | 'int64' | 'uint64' | 'bool';

export type TensorData =
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array;

/** Anything of this form is an input. The data is dense and row-major. */
export interface TensorLike {
  readonly data: TensorData | Uint8ClampedArray | readonly (number | bigint | boolean)[];
  readonly shape: readonly number[];
  readonly dtype?: DType;
}

/** A `GPUBuffer`. It is structural, so that no WebGPU typings are needed. */
export interface GpuBufferLike {
  readonly size: number;
  readonly usage: number;
  readonly mapState: string;
}

/**
 * A tensor at the start of a buffer of the session's `device`, dense and row-major. An element of
 * fewer than 32 bits takes an `i32`; all others lie as they do in a typed array.
 */
export interface GpuTensor<Data extends GpuBufferLike = GpuBufferLike> {
  readonly data: Data;
  readonly shape: readonly number[];
  readonly dtype: DType;
}

export type GpuTensorLike = Omit<GpuTensor, 'dtype'> & { readonly dtype?: DType };

interface ArrayType {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): TensorData;
  new (buffer: ArrayBufferLike, offset: number, length: number): TensorData;
}

/** @internal */
export const ARRAY_TYPES: Readonly<Record<DType, ArrayType>> = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

/** @internal */
export function holds(data: unknown, dtype: DType): data is TensorData {
  const type = classOf(data);
  return type === ARRAY_TYPES[dtype].name || (dtype === 'uint8' && type === 'Uint8ClampedArray');
}

/** @internal Both arrays hold the same type. */
export function copyInto(target: TensorData, source: TensorData): void {
  (target as Uint8Array).set(source as Uint8Array);
}

/** @internal */
export function elementsOf(shape: unknown, what: string): number {
  if (!Array.isArray(shape) || !shape.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    invalidInput(`${what} needs a 'shape' that is an array of whole numbers, none negative`);
  }
  return (shape as number[]).reduce((product, size) => product * size, 1);
}

/** @internal */
export function checkShape(shape: unknown, length: number, what: string): asserts shape is readonly number[] {
  const count = elementsOf(shape, what);
  if (count !== length)
    invalidInput(`${what} has ${length} elements, but its shape [${(shape as number[]).join(', ')}] needs ${count}`);
}

/** A result. It owns an ordinary typed array: there is nothing to free, and later runs leave it alone. */
export class Tensor<Data extends TensorData = TensorData> implements TensorLike {
  readonly data: Data;
  readonly shape: readonly number[];
  readonly dtype: DType;

  /** The type is by default that of the array. */
  constructor(data: Data, shape: readonly number[] = [data.length], dtype?: DType) {
    dtype ??= (Object.keys(ARRAY_TYPES) as DType[]).find((candidate) => holds(data, candidate));
    if (!dtype || !Object.hasOwn(ARRAY_TYPES, dtype) || !holds(data, dtype)) {
      invalidInput(`a ${classOf(data)} cannot be the data of a ${dtype ? `${dtype} ` : ''}tensor`);
    }
    checkShape(shape, data.length, 'the tensor');
    this.data = data;
    this.shape = [...shape];
    this.dtype = dtype;
  }

  /** The element at a position, with one index for each axis. A negative one counts from the end. */
  at(...index: number[]): Data[number] {
    const fits = (size: number, i = NaN): boolean => Number.isInteger(i) && i >= -size && i < size;
    if (index.length !== this.shape.length || !this.shape.every((size, axis) => fits(size, index[axis]))) {
      invalidInput(`[${index.join(', ')}] is not a position in a tensor of shape [${this.shape.join(', ')}]`);
    }
    const offset = this.shape.reduce((sum, size, axis) => sum * size + (((index[axis] ?? 0) + size) % size), 0);
    return this.data[offset] as Data[number];
  }
}
