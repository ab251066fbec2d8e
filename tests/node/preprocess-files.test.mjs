// Encoded images in Node.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { afterAll, expect, test } from '@jest/globals';
import { preprocess } from 'ocellus';
import sharp from 'sharp';

const folder = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
afterAll(() => rmSync(folder, { recursive: true }));

const levelsOf = async (source, format = 'RGB') =>
  Array.from((await preprocess(source, { dtype: 'uint8', layout: 'NHWC', format })).tensor.data);
const image = (levels, width, channels) =>
  sharp(Uint8Array.from(levels), { raw: { width, height: levels.length / width / channels, channels } });

const CHART = [255, 0, 0, 0, 255, 0, 0, 0, 255, 10, 120, 230];

test('reads paths, file URLs, blobs and bytes', async () => {
  const png = await image(CHART, 2, 3).png().toBuffer();
  const file = path.join(folder, 'chart.png');
  writeFileSync(file, png);
  for (const source of [file, pathToFileURL(file), new Blob([png]), png, Uint8Array.from(png).buffer]) {
    expect(await levelsOf(source)).toEqual(CHART);
  }
  const captured = levelsOf(png);
  png.fill(0);
  expect(await captured).toEqual(CHART);

  writeFileSync(file, await image([1, 2, 3], 1, 3).png().toBuffer());
  expect(await levelsOf(file)).toEqual([1, 2, 3]);
});

test.each([
  [1, [1, 2, 3, 4, 5, 6]],
  [2, [3, 2, 1, 6, 5, 4]],
  [3, [6, 5, 4, 3, 2, 1]],
  [4, [4, 5, 6, 1, 2, 3]],
  [5, [1, 4, 2, 5, 3, 6]],
  [6, [4, 1, 5, 2, 6, 3]],
  [7, [6, 3, 5, 2, 4, 1]],
  [8, [3, 6, 2, 5, 1, 4]],
])('turns EXIF orientation %i upright', async (orientation, expected) => {
  const file = await image([1, 2, 3, 4, 5, 6], 3, 1).withMetadata({ orientation }).png().toBuffer();
  expect(await levelsOf(file, 'GRAY')).toEqual(expected);
});

test.each([
  ['grey', () => image([7, 200], 2, 1).toColourspace('b-w').png(), [7, 7, 7, 255, 200, 200, 200, 255]],
  ['transparent grey', () => image([7, 128], 1, 2).png(), [7, 7, 7, 128]],
  ['transparent', () => image([10, 120, 230, 1], 1, 4).png(), [10, 120, 230, 1]],
  ['palette', () => image([255, 0, 0], 1, 3).png({ palette: true }), [255, 0, 0, 255]],
  ['16-bit', () => image([10, 120, 230], 1, 3).toColourspace('rgb16').png(), [10, 120, 230, 255]],
])('reads a %s file', async (_, make, expected) => {
  expect(await levelsOf(await make().toBuffer(), 'RGBA')).toEqual(expected);
});

test('reads a CMYK file', async () => {
  const colour = [180, 120, 90];
  const levels = await levelsOf(await image(colour, 1, 3).toColourspace('cmyk').jpeg({ quality: 100 }).toBuffer());
  expect(Math.max(...colour.map((level, i) => Math.abs(level - levels[i])))).toBeLessThan(12);
});

test('refuses what it cannot read, and names it', async () => {
  const jpeg = await image(
    Array.from({ length: 64 * 64 }, (_, i) => (i * i) % 251),
    64,
    1,
  )
    .jpeg()
    .toBuffer();
  const huge = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="30000" height="30000"/>');
  for (const [source, code, cause] of [
    [path.join(folder, 'missing.png'), 'INVALID_INPUT', 'missing.png'],
    [new Blob(['no image']), 'INVALID_INPUT', 'Blob'],
    [new Uint8Array(0), 'INVALID_INPUT', 'empty'],
    [jpeg.subarray(0, jpeg.length / 2), 'INVALID_INPUT', 'premature end'],
    [huge, 'LIMIT_EXCEEDED', 'too many pixels'],
  ]) {
    await expect(preprocess(source)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
  }
  expect((await preprocess(jpeg)).tensor.shape).toEqual([1, 3, 64, 64]);
});
