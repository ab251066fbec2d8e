// MediaPipe's short-range face detector: how to feed it, and how to read what it gives.
import { nonMaxSuppression } from 'ocellus';

/** @typedef {{ score: number, box: number[] }} Face A box is [left, top, right, bottom]. */

const SIZE = 128;

/** RGB from -1 to 1, letterboxed. The size and the layout come from the model. */
export const IMAGE_OPTIONS = /** @type {const} */ ({ fit: 'contain', mean: 0.5, std: 0.5 });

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
 * The faces, best first, in the pixels of the source picture.
 * @param {import('ocellus').Outputs} outputs
 * @param {import('ocellus').Transform} transform
 * @returns {Promise<Face[]>}
 */
export async function decodeFaces({ classificators, regressors }, transform) {
  const scores = ANCHORS.map((_, i) => 1 / (1 + Math.exp(-Number(classificators.data[i]))));
  const boxes = ANCHORS.map(({ x, y }, i) => {
    const [dx, dy, width, height] = /** @type {Float32Array} */ (regressors.data).subarray(16 * i, 16 * i + 4);
    return [x + dx - width / 2, y + dy - height / 2, x + dx + width / 2, y + dy + height / 2];
  });
  const kept = await nonMaxSuppression(boxes, scores, { format: 'xyxy', scoreThreshold: 0.6, iouThreshold: 0.3 });
  return kept.map((i) => ({ score: scores[i], box: transform.boxesToSource(boxes[i], { format: 'xyxy' }) }));
}
