// The frames and tensors of the image suite.

/** @import { Box, Frame, FrameCase } from '../types.js' */

export const MEAN = [0.485, 0.456, 0.406];
export const STD = [0.229, 0.224, 0.225];
export const PAD = 114;

const FRAME_SIZES = { '480p': [640, 480], '720p': [1280, 720], '1080p': [1920, 1080], '4K': [3840, 2160] };
/** Classifiers stretch, and detectors letterbox. */
const TENSORS = /** @type {const} */ ([
  { side: 128, fit: 'stretch' },
  { side: 224, fit: 'stretch' },
  { side: 640, fit: 'contain' },
]);

/** @type {FrameCase[]} */
export const FRAME_CASES = /** @type {const} */ (['RGBA', 'NV12', 'VideoFrame']).flatMap((source) =>
  Object.entries(FRAME_SIZES).flatMap(([size, [width, height]]) =>
    TENSORS.map(({ side, fit }) => ({ name: `${source} ${size} to ${side}`, source, width, height, side, fit })),
  ),
);

/**
 * Where the frame lies in the tensor.
 * @param {FrameCase} frameCase
 * @returns {Box}
 */
export function boxOf({ width, height, side, fit }) {
  const rows = fit === 'contain' ? Math.round((height * side) / width) : side;
  return { top: (side - rows) >> 1, width: side, height: rows };
}

/**
 * Waves of colour. They are smooth because a canvas samples in its own way, and must still agree.
 * @param {FrameCase} frameCase
 * @returns {Frame}
 */
export function frameOf({ source, width, height }) {
  const format = source === 'RGBA' ? 'RGBA' : 'NV12';
  // Of each plane: its columns and rows, and the amplitude of each byte of a pixel.
  const planes =
    format === 'RGBA'
      ? [{ columns: width, rows: height, amplitudes: [120, 120, 120, 0] }]
      : [
          { columns: width, rows: height, amplitudes: [70] },
          { columns: width / 2, rows: height / 2, amplitudes: [20, 20] },
        ];
  const data = new Uint8Array(width * height * (format === 'RGBA' ? 4 : 1.5));
  let offset = 0;
  for (const { columns, rows, amplitudes } of planes) {
    const across = Float32Array.from({ length: columns * amplitudes.length }, (_, i) => {
      const byte = i % amplitudes.length;
      return amplitudes[byte] * Math.sin(((i - byte) / amplitudes.length / columns) * (20 + 7 * byte));
    });
    for (let y = 0; y < rows; y++) {
      const down = Math.cos((y / rows) * 15);
      for (let i = 0; i < across.length; i++) data[offset++] = 128 + across[i] * down;
    }
  }
  return { data, width, height, format };
}
