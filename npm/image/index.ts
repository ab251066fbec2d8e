// The public names of the image engine.
export { ImageProcess } from './image-process.js';
export { preprocess } from './preprocess.js';
export type { ConvertOptions, ImageProcessOptions, ProcessFormat, ProcessImage } from './process-options.js';
export type { Boxes, BoxOptions, Point, Transform } from './transform.js';
export type * from './types.js';
