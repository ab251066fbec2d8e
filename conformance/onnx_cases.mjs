// Runs the cases of onnx_cases.py.
import { load } from 'ocellus';

import { compare } from './cases.mjs';

/** @import { Stored } from './cases.mjs' */

/**
 * @param {object} referenceCase
 * @param {Stored<Uint8Array>} referenceCase.model
 * @param {Record<string, Stored<Float32Array> & { dtype: 'float32' }>} referenceCase.inputs
 * @param {Record<string, Stored>} referenceCase.expected
 * @param {Record<string, number>} referenceCase.tolerances
 */
export async function check({ model, inputs, expected, tolerances }) {
  const session = await load(model.data);
  try {
    const outputs = await session.run(inputs);
    const differences = Object.entries(expected).map(([name, result]) => {
      if (outputs[name].dtype !== result.dtype)
        throw new Error(`${name} is ${outputs[name].dtype}, not ${result.dtype}`);
      return compare(outputs[name], result, tolerances[name]);
    });
    return Math.max(...differences);
  } finally {
    await session.dispose();
  }
}
