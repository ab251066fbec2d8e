// Small pictures whose pixels are known, for the tests of both Node and browsers.
import sharp from 'sharp';

/** A chart of three by two pixels. */
export const COLOURS = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
  [10, 120, 230],
  [0, 0, 0],
  [255, 255, 255],
];

export function chartLevels(format, layout) {
  const channels = [...format].map((letter) => 'RGB'.indexOf(letter));
  return layout === 'NHWC'
    ? COLOURS.flatMap((colour) => channels.map((channel) => colour[channel]))
    : channels.flatMap((channel) => COLOURS.map((colour) => colour[channel]));
}

export const image = (levels, width, channels) =>
  sharp(Uint8Array.from(levels), { raw: { width, height: levels.length / width / channels, channels } });

/** By EXIF orientation, the order in which the stored squares of a three by two picture are shown. */
const UPRIGHT_ORDERS = [
  [1, 2, 3, 4, 5, 6],
  [3, 2, 1, 6, 5, 4],
  [6, 5, 4, 3, 2, 1],
  [4, 5, 6, 1, 2, 3],
  [1, 4, 2, 5, 3, 6],
  [4, 1, 5, 2, 6, 3],
  [6, 3, 5, 2, 4, 1],
  [3, 6, 2, 5, 1, 4],
];
const greyOf = (square) => square * 40;

/** Each square is one flat block, which JPEG keeps exactly. `width` and `levels` count squares. */
export const ORIENTED = ['jpeg', 'png'].flatMap((type) =>
  UPRIGHT_ORDERS.map((order, index) => ({
    type,
    orientation: index + 1,
    make: () =>
      image(UPRIGHT_ORDERS[0].map(greyOf), 3, 1)
        .resize(24, 16, { kernel: 'nearest' })
        .withMetadata({ orientation: index + 1 })
        .toFormat(type, type === 'jpeg' ? { quality: 100 } : {})
        .toBuffer(),
    width: index < 4 ? 3 : 2,
    levels: order.map(greyOf),
  })),
);

/** A name, a maker and the RGBA. These translucent colours survive a canvas, which multiplies by alpha. */
export const FILE_KINDS = [
  ['grey', () => image([7, 200], 2, 1).toColourspace('b-w').png(), [7, 7, 7, 255, 200, 200, 200, 255]],
  ['transparent grey', () => image([10, 51], 1, 2).png(), [10, 10, 10, 51]],
  ['transparent', () => image([10, 120, 230, 51], 1, 4).png(), [10, 120, 230, 51]],
  ['palette', () => image([255, 0, 0], 1, 3).png({ palette: true }), [255, 0, 0, 255]],
  ['16-bit', () => image([10, 120, 230], 1, 3).toColourspace('rgb16').png(), [10, 120, 230, 255]],
];
