// Whole models against the cases of published_transformers.py.
import { load } from 'ocellus';

/** @import { Tensor } from 'ocellus' */
/** @import { Stored } from './cases.mjs' */

/**
 * The Euclidean distance, relative to the expected tensor.
 * @param {Tensor} actual
 * @param {Stored} expected
 */
function relativeError(actual, expected) {
  if (actual.shape.join() !== expected.shape.join()) {
    throw new Error(`the shape is [${actual.shape.join(', ')}], not [${expected.shape.join(', ')}]`);
  }
  let [distance, length] = [0, 0];
  for (let i = 0; i < expected.data.length; i++) {
    distance += (Number(actual.data[i]) - Number(expected.data[i])) ** 2;
    length += Number(expected.data[i]) ** 2;
  }
  return Math.sqrt(distance / length);
}

/**
 * @param {object} referenceCase
 * @param {string} referenceCase.file
 * @param {{ inputs: Record<string, Tensor>, expected: Record<string, Stored> }[]} referenceCase.runs
 * @param {Record<string, string>} [referenceCase.carried] By input, the output of the run before that it takes.
 * @param {number} referenceCase.tolerance
 * @param {number} [referenceCase.medianTolerance] Half of the outputs must be within it.
 */
export async function check({ file, runs, carried = {}, tolerance, medianTolerance = tolerance }) {
  const session = await load(file);
  try {
    const errors = [];
    let state = {};
    for (const [index, { inputs, expected }] of runs.entries()) {
      const outputs = await session.run({ ...state, ...inputs });
      state = Object.fromEntries(Object.entries(carried).map(([input, output]) => [input, outputs[output]]));
      for (const [name, tensor] of Object.entries(expected)) {
        const error = relativeError(outputs[name], tensor);
        // Written so that NaN fails.
        if (!(error <= tolerance)) throw new Error(`'${name}' of run ${index} is off by ${error} of its length`);
        errors.push(error);
      }
    }
    const median = errors.sort((a, b) => a - b)[errors.length >> 1];
    if (median > medianTolerance) throw new Error(`half of the outputs are off by ${median} or more`);
    return Math.max(...errors);
  } finally {
    await session.dispose();
  }
}
