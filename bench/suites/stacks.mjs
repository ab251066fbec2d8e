// One network at two depths, to see how the time and the memory of a load grow.
import { reals, written } from './written.mjs';

const CHANNELS = 320;
/** 13 MB of weights, as MobileNetV2 has. */
const USUAL_LAYERS = 32;

/**
 * @param {number} layers
 * @returns {import('./written.mjs').Recipe}
 */
function stack(layers) {
  const numbers = Array.from({ length: layers }, (_, i) => i);
  return {
    inputs: { x0: reals([1, CHANNELS, 7, 7]) },
    // Each has a bound of its own, since equal weights would be shared.
    get constants() {
      return Object.fromEntries(numbers.map((i) => [`w${i}`, reals([CHANNELS, CHANNELS, 1, 1], 0.1 + i * 1e-5)]));
    },
    nodes: numbers.flatMap((i) => [
      ['Conv', [`x${i}`, `w${i}`], `sum${i}`],
      ['Tanh', [`sum${i}`], `x${i + 1}`],
    ]),
    outputs: [`x${layers}`],
  };
}

export const STACKS = [1, 10].map((times) =>
  written('Scale', `${times * USUAL_LAYERS} layers`, () => stack(times * USUAL_LAYERS)),
);
