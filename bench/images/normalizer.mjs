// The JavaScript loop that ends both of the peers' routes.
import { boxOf, MEAN, PAD, STD } from './cases.mjs';

/**
 * Gives a function from resized pixels to a kept NCHW tensor. The padding is written only once.
 * @param {import('../types.js').FrameCase} frameCase
 * @returns {(pixels: Uint8Array, bytesPerPixel: number) => Float32Array}
 */
export function createNormalizer(frameCase) {
  const { top, width, height } = boxOf(frameCase);
  const plane = frameCase.side ** 2;
  const tensor = new Float32Array(3 * plane);
  // Looking a level up is quicker than computing it.
  const tables = MEAN.map((mean, i) => Float32Array.from({ length: 256 }, (_, level) => (level / 255 - mean) / STD[i]));
  tables.forEach((table, i) => tensor.fill(table[PAD], i * plane));
  return (pixels, bytesPerPixel) => {
    normalize(pixels, bytesPerPixel, tables, tensor, top * width, (top + height) * width);
    return tensor;
  };
}

/**
 * @param {Uint8Array} pixels
 * @param {number} bytesPerPixel
 * @param {Float32Array[]} tables
 * @param {Float32Array} tensor
 * @param {number} begin
 * @param {number} end
 */
function normalize(pixels, bytesPerPixel, [red, green, blue], tensor, begin, end) {
  const plane = (tensor.length / 3) | 0;
  for (let i = begin, byte = 0; i < end; i++, byte += bytesPerPixel) {
    tensor[i] = red[pixels[byte]];
    tensor[i + plane] = green[pixels[byte + 1]];
    tensor[i + 2 * plane] = blue[pixels[byte + 2]];
  }
}
