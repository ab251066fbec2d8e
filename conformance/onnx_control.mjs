// Runs the cases of onnx_control.py.
import { load } from 'ocellus';

import { compare } from './cases.mjs';

/** @import { Stored } from './cases.mjs' */

/**
 * Each input comes twice, the second time to plans that exist already.
 * @param {object} referenceCase
 * @param {Stored<Uint8Array>} referenceCase.model
 * @param {{ inputs: Record<string, Stored<Float32Array> & { dtype: 'float32' }>, expected: Stored }[]} referenceCase.runs
 * @param {number} referenceCase.tolerance
 */
export async function check({ model, runs, tolerance }) {
  const session = await load(model.data);
  try {
    const differences = [];
    for (const { inputs, expected } of [...runs, ...runs.toReversed()]) {
      differences.push(compare(Object.values(await session.run(inputs))[0], expected, tolerance));
    }
    return Math.max(...differences);
  } finally {
    await session.dispose();
  }
}
