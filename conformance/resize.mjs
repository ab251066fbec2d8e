// `preprocess` against the cases of resize.py.
import { preprocess } from 'ocellus';

import { compare } from './cases.mjs';

/** @import { ImageOptions, RawImage } from 'ocellus' */
/** @import { Stored } from './cases.mjs' */

/**
 * @param {object} referenceCase
 * @param {Stored<Uint8Array>} referenceCase.pixels
 * @param {Omit<RawImage, 'data'>} referenceCase.source
 * @param {ImageOptions<'uint8'>} referenceCase.options
 * @param {Stored} referenceCase.expected
 * @param {number} referenceCase.tolerance
 */
export async function check({ pixels, source, options, expected, tolerance }) {
  const { tensor } = await preprocess({ ...source, data: pixels.data }, { ...options, layout: 'NHWC', dtype: 'uint8' });
  return compare(tensor, expected, tolerance);
}
