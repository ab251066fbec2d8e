// MediaPipe's short-range face detector: how to feed it, and how to read what it gives.

/** @typedef {{ score: number, box: number[] }} Face A box is [left, top, right, bottom]. */

const SIZE = 128;
const MIN_SCORE = 0.6;
const MAX_OVERLAP = 0.3;

/** RGB from -1 to 1, letterboxed. */
export const IMAGE_OPTIONS = /** @type {const} */ ({
  width: SIZE,
  height: SIZE,
  fit: 'contain',
  layout: 'NHWC',
  mean: 0.5,
  std: 0.5,
});

/** The centre that each output row is relative to: 2 for each cell of a 16×16 grid, then 6 for each of an 8×8 one. */
const ANCHORS = [
  { cells: 16, repeats: 2 },
  { cells: 8, repeats: 6 },
].flatMap(({ cells, repeats }) =>
  Array.from({ length: cells * cells * repeats }, (_, i) => {
    const cell = Math.floor(i / repeats);
    return { x: (((cell % cells) + 0.5) * SIZE) / cells, y: ((Math.floor(cell / cells) + 0.5) * SIZE) / cells };
  }),
);

/**
 * Intersection over union.
 * @param {number[]} a
 * @param {number[]} b
 */
function overlap(a, b) {
  const area = (/** @type {number[]} */ [left, top, right, bottom]) =>
    Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const shared = area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return shared / (area(a) + area(b) - shared);
}

/**
 * The faces, best first, in the pixels of the source picture.
 * @param {import('ocellus').Outputs} outputs
 * @param {import('ocellus').Transform} transform
 * @returns {Face[]}
 */
export function decodeFaces({ classificators, regressors }, transform) {
  const candidates = ANCHORS.flatMap((anchor, i) => {
    const score = 1 / (1 + Math.exp(-Number(classificators.data[i])));
    if (score < MIN_SCORE) return [];
    const [dx, dy, width, height] = [0, 1, 2, 3].map((column) => Number(regressors.at(0, i, column)));
    const [x, y] = [anchor.x + dx, anchor.y + dy];
    return { score, box: [x - width / 2, y - height / 2, x + width / 2, y + height / 2] };
  });
  /** @type {Face[]} */
  const faces = [];
  for (const candidate of candidates.sort((a, b) => b.score - a.score)) {
    if (faces.every(({ box }) => overlap(box, candidate.box) <= MAX_OVERLAP)) faces.push(candidate);
  }
  return faces.map(({ score, box }) => ({ score, box: Array.from(transform.boxesToSource(box, { format: 'xyxy' })) }));
}
