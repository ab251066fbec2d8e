// Seeded pictures, and sampling by the plain formulas.

/** @param {number} length */
export function noise(length, seed = 1) {
  let state = seed;
  return Uint8Array.from({ length }, () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 24);
}

/**
 * @param {ArrayLike<number>} m 3×3, row by row.
 * @param {number} x
 * @param {number} y
 */
export function project(m, x, y) {
  const depth = m[6] * x + m[7] * y + m[8];
  return [(m[0] * x + m[1] * y + m[2]) / depth, (m[3] * x + m[4] * y + m[5]) / depth];
}

/**
 * The level at a point. Whole coordinates are the centres of pixels.
 * @param {(x: number, y: number) => number} levelAt
 * @param {number[]} point
 * @param {string} filter
 * @param {number} a The slope of the bicubic kernel.
 */
export function interpolate(levelAt, [x, y], filter, a) {
  if (filter === 'nearest') return levelAt(Math.round(x), Math.round(y));
  /** @param {number} t */
  const weight = (t) => {
    if (filter === 'bilinear') return Math.max(1 - t, 0);
    return t <= 1 ? (a + 2) * t ** 3 - (a + 3) * t ** 2 + 1 : a * (t ** 3 - 5 * t ** 2 + 8 * t - 4);
  };
  let sum = 0;
  for (let row = Math.floor(y) - 1; row <= Math.floor(y) + 2; row++) {
    for (let column = Math.floor(x) - 1; column <= Math.floor(x) + 2; column++) {
      sum += weight(Math.abs(column - x)) * weight(Math.abs(row - y)) * levelAt(column, row);
    }
  }
  return Math.min(Math.max(sum, 0), 255);
}

/**
 * Interleaved pixels.
 * @param {{ width: number, height: number }} size
 * @param {number} channels
 * @param {(x: number, y: number, channel: number) => number} levelAt
 */
export function render({ width, height }, channels, levelAt) {
  return Array.from({ length: width * height * channels }, (_, i) => {
    const pixel = Math.floor(i / channels);
    return levelAt(pixel % width, Math.floor(pixel / width), i % channels);
  });
}

/**
 * NaN if the lengths differ.
 * @param {ArrayLike<number>} actual
 * @param {ArrayLike<number>} expected
 */
export function largestDifference(actual, expected) {
  if (actual.length !== expected.length) return NaN;
  return Array.from(actual).reduce((largest, value, i) => Math.max(largest, Math.abs(value - expected[i])), 0);
}
