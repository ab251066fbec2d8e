// `ImageProcess` against the cases of image_process.py.
import { ImageProcess } from 'ocellus';

import { compare } from './cases.mjs';

/** @import { ImageProcessOptions } from 'ocellus' */
/** @import { Stored } from './cases.mjs' */

/**
 * @param {object} referenceCase
 * @param {{ pixels: Stored<Uint8Array>, width: number, height: number }} referenceCase.image
 * @param {ImageProcessOptions} referenceCase.options
 * @param {Stored} referenceCase.expected
 * @param {number} referenceCase.tolerance
 */
export async function check({ image, options, expected, tolerance }) {
  const process = await ImageProcess.create(options);
  const [, height, width] = expected.shape;
  return compare(process.convert({ ...image, data: image.pixels.data }, { width, height }), expected, tolerance);
}
