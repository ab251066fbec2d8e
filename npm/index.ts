export { OcellusError, type ErrorCode } from './errors.js';
export { preprocess } from './image/preprocess.js';
export type { Boxes, BoxOptions, Point, Transform } from './image/transform.js';
export type * from './image/types.js';
export { load } from './load.js';
export type { Session } from './session.js';
export { Tensor, type DType, type TensorData, type TensorLike } from './tensor.js';
export type * from './types.js';
