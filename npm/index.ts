export { OcellusError, type ErrorCode } from './errors.js';
export * from './image/index.js';
export { load } from './load.js';
export * from './postprocess/index.js';
export type { Session } from './session.js';
export {
  Tensor,
  type DType,
  type GpuBufferLike,
  type GpuTensor,
  type GpuTensorLike,
  type TensorData,
  type TensorLike,
} from './tensor.js';
export type * from './types.js';
