// Encoded images in Node.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { afterAll, expect, test } from '@jest/globals';
import { preprocess } from 'ocellus';

import { chartLevels, COLOURS, FILE_KINDS, image, ORIENTED } from '../support/image-files.mjs';

const folder = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
afterAll(() => rmSync(folder, { recursive: true }));

const levelsOf = async (source, format = 'RGB', layout = 'NHWC') =>
  Array.from((await preprocess(source, { dtype: 'uint8', layout, format })).tensor.data);

const CHART = COLOURS.flat();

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
  ['RGB', 'NHWC'],
  ['RGB', 'NCHW'],
  ['BGR', 'NHWC'],
  ['BGR', 'NCHW'],
])('files and raw pixels give the same %s tensor in %s', async (format, layout) => {
  const png = await image(CHART, 3, 3).png().toBuffer();
  const file = path.join(folder, `${format}-${layout}.png`);
  writeFileSync(file, png);
  const raws = ['RGB', 'BGR', 'RGBA', 'BGRA'].map((order) => ({
    data: Uint8Array.from(
      COLOURS.flatMap((colour) => [...order].map((letter) => colour['RGB'.indexOf(letter)] ?? 255)),
    ),
    width: 3,
    height: 2,
    format: order,
  }));
  for (const source of [file, pathToFileURL(file), new Blob([png]), png, ...raws]) {
    expect(await levelsOf(source, format, layout)).toEqual(chartLevels(format, layout));
  }
});

test.each(ORIENTED)('turns a $type file of EXIF orientation $orientation upright', async ({ make, width, levels }) => {
  const { tensor } = await preprocess(await make(), { format: 'GRAY', dtype: 'uint8', filter: 'nearest', maxSide: 3 });
  expect({ width: tensor.shape[3], levels: Array.from(tensor.data) }).toEqual({ width, levels });
});

test.each(FILE_KINDS)('reads a %s file', async (_, make, expected) => {
  expect(await levelsOf(await make().toBuffer(), 'RGBA')).toEqual(expected);
});

test('keeps the colour of a pixel that is all but invisible', async () => {
  expect(await levelsOf(await image([10, 120, 230, 1], 1, 4).png().toBuffer(), 'RGBA')).toEqual([10, 120, 230, 1]);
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
