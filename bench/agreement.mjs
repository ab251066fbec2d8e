// A time counts only when the outputs are right.

/** @import { Outputs, Values } from './types.js' */

/**
 * The largest relative Euclidean error among the outputs. Throws where one is missing or beyond the tolerance.
 * @param {Outputs} actual
 * @param {Outputs} expected
 * @param {string} comparison Who is compared with whom, for the message.
 * @param {number} [tolerance]
 */
export function checkAgreement(actual, expected, comparison, tolerance = 1e-3) {
  const errors = Object.entries(expected).map(([name, values]) => {
    const ours = actual[name];
    const length = ours?.length ?? 0;
    if (length !== values.length) throw new Error(`${comparison}: ${name} has ${length} values, not ${values.length}`);
    const error = relativeError(ours, values);
    // Written so that NaN fails.
    if (!(error <= tolerance)) {
      throw new Error(`${comparison}: ${name} has a relative error of ${error.toPrecision(3)}, above ${tolerance}`);
    }
    return error;
  });
  return Math.max(...errors);
}

/**
 * @param {Values} actual
 * @param {Values} expected
 */
function relativeError(actual, expected) {
  let difference = 0;
  let magnitude = 0;
  for (let i = 0; i < expected.length; i++) {
    difference += (Number(actual[i]) - Number(expected[i])) ** 2;
    magnitude += Number(expected[i]) ** 2;
  }
  return difference === 0 ? 0 : Math.sqrt(difference / magnitude);
}
