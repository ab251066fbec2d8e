// Apart from the engine's types, so that the public ones need no DOM library.
import type { TensorLike } from '../tensor.js';

/** A tensor, or a list of numbers, which counts as a vector. */
export type Numbers = TensorLike | ArrayLike<number>;
