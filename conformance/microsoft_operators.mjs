// Models of one operator against the cases of microsoft_operators.py.
import { load } from 'ocellus';

import { compare } from './cases.mjs';

/** @import { Stored } from './cases.mjs' */

const TOLERANCE = 2e-5;

/**
 * @param {object} referenceCase
 * @param {Stored<Uint8Array>} referenceCase.model
 * @param {Record<string, import('ocellus').Tensor>} referenceCase.inputs
 * @param {Record<string, Stored>} referenceCase.expected
 */
export async function check({ model, inputs, expected }) {
  const session = await load(model.data);
  try {
    const outputs = await session.run(inputs);
    return Math.max(...Object.entries(expected).map(([name, tensor]) => compare(outputs[name], tensor, TOLERANCE)));
  } finally {
    await session.dispose();
  }
}
