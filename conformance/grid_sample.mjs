// Models of one operator against the cases of grid_sample.py.
import { load } from 'ocellus';

import { compare } from './cases.mjs';

/** @import { Stored } from './cases.mjs' */

/**
 * @param {object} referenceCase
 * @param {Stored<Uint8Array>} referenceCase.model
 * @param {Record<string, Stored<Float32Array> & { dtype: 'float32' }>} referenceCase.inputs
 * @param {Stored} referenceCase.expected
 * @param {number} referenceCase.tolerance
 */
export async function check({ model, inputs, expected, tolerance }) {
  const session = await load(model.data);
  try {
    const { y } = await session.run(inputs);
    return compare(y, expected, tolerance);
  } finally {
    await session.dispose();
  }
}
