// The public names of the image engine.
export { preprocess } from './preprocess.js';
export type { Boxes, BoxOptions, Point, Transform } from './transform.js';
export type * from './types.js';
