export { nonMaxSuppression, type SuppressionOptions } from './boxes.js';
export { maskToSource, type MaskOptions } from './mask.js';
export { softmax, topK } from './scores.js';
export type { Numbers } from './types.js';
