// The sources that only a browser has.
import { fileURLToPath } from 'node:url';

import { afterAll, beforeAll, expect, test } from '@jest/globals';

import { launchChromium } from '../../scripts/chromium.mjs';
import { serve } from '../../scripts/static-server.mjs';
import { chartLevels, COLOURS, FILE_KINDS, image, ORIENTED } from '../support/image-files.mjs';

/* global ocellus, chart, paint, frameOf, levelsOf -- beforeAll puts these in the page. */

let browser, server, page;

beforeAll(async () => {
  server = await serve({ mounts: { '/dist/': fileURLToPath(new URL('../../dist', import.meta.url)) } });
  browser = await launchChromium();
  page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate(`import('/dist/browser.js').then((ocellus) => { self.ocellus = ocellus; })`);
  await page.evaluate((colours) => {
    self.chart = () => new ImageData(Uint8ClampedArray.from(colours.flatMap((colour) => [...colour, 255])), 3, 2);
    self.paint = (canvas) => {
      Object.assign(canvas, { width: 3, height: 2 }).getContext('2d').putImageData(chart(), 0, 0);
      return canvas;
    };
    self.frameOf = (data, init) =>
      new VideoFrame(data, { format: 'RGBA', codedWidth: 3, codedHeight: 2, timestamp: 0, ...init });
    self.levelsOf = async (source, format = 'RGB', layout = 'NHWC') =>
      Array.from((await ocellus.preprocess(source, { dtype: 'uint8', layout, format })).tensor.data);
  }, COLOURS);
}, 60_000);

afterAll(async () => {
  await browser?.close();
  await server?.close();
});

test.each([
  ['RGB', 'NHWC'],
  ['RGB', 'NCHW'],
  ['BGR', 'NHWC'],
  ['BGR', 'NCHW'],
])('every kind of source gives the same %s tensor in %s', async (format, layout) => {
  const results = await page.evaluate(
    async ([format, layout]) => {
      const blob = await paint(new OffscreenCanvas(1, 1)).convertToBlob();
      const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
      const loadingImage = await levelsOf(image, format, layout);
      const frame = frameOf(chart().data);
      const filmed = paint(document.createElement('canvas'));
      const video = Object.assign(document.createElement('video'), { muted: true, srcObject: filmed.captureStream() });
      const painter = setInterval(() => filmed.getContext('2d').putImageData(chart(), 0, 0), 10);
      await video.play();
      clearInterval(painter);
      const results = { loadingImage };
      for (const [name, source] of Object.entries({
        raw: { data: chart().data, width: 3, height: 2, format: 'RGBA' },
        imageData: chart(),
        video,
        canvas: paint(document.createElement('canvas')),
        offscreenCanvas: paint(new OffscreenCanvas(1, 1)),
        bitmap: await createImageBitmap(chart()),
        bytes: await blob.arrayBuffer(),
        blob,
        image,
        frame,
      }))
        results[name] = await levelsOf(source, format, layout);
      frame.close();
      return results;
    },
    [format, layout],
  );
  const expected = chartLevels(format, layout);
  expect(results).toEqual(Object.fromEntries(Object.keys(results).map((name) => [name, expected])));
});

const levelsOfFile = (file, format) =>
  page.evaluate(([bytes, format]) => levelsOf(Uint8Array.from(bytes), format), [Array.from(file), format]);

test.each(ORIENTED)('turns a $type file of EXIF orientation $orientation upright', async ({ make, width, levels }) => {
  const results = await page.evaluate(
    async (bytes) => {
      const blob = new Blob([Uint8Array.from(bytes)]);
      const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
      const results = [];
      for (const source of [blob, image, await createImageBitmap(blob)]) {
        const { tensor } = await ocellus.preprocess(source, {
          format: 'GRAY',
          dtype: 'uint8',
          filter: 'nearest',
          maxSide: 3,
        });
        results.push({ width: tensor.shape[3], levels: Array.from(tensor.data) });
      }
      return results;
    },
    Array.from(await make()),
  );
  expect(results).toEqual(Array(3).fill({ width, levels }));
});

test.each(FILE_KINDS)('reads a %s file', async (_, make, expected) => {
  expect(await levelsOfFile(await make().toBuffer(), 'RGBA')).toEqual(expected);
});

test('reads a CMYK file', async () => {
  const printed = () => image([150, 100, 70], 1, 3).toColourspace('cmyk');
  const inks = await printed().raw().toBuffer();
  const levels = await levelsOfFile(await printed().jpeg({ quality: 100 }).toBuffer(), 'RGB');
  // With no profile, each ink takes its share of the light.
  const expected = [0, 1, 2].map((i) => ((255 - inks[i]) * (255 - inks[3])) / 255);
  expect(Math.max(...expected.map((level, i) => Math.abs(level - levels[i])))).toBeLessThan(2);
});

test.each([0, 1, 128])('ImageData keeps its colour at alpha %i', async (alpha) => {
  const pixel = [200, 100, 50, alpha];
  const levels = await page.evaluate(
    (pixel) => levelsOf(new ImageData(Uint8ClampedArray.from(pixel), 1), 'RGBA'),
    pixel,
  );
  expect(levels).toEqual(pixel);
});

test('a playing video gives its frame', async () => {
  const levels = await page.evaluate(async () => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 32, height: 16 });
    const context = Object.assign(canvas.getContext('2d'), { fillStyle: 'rgb(10 120 230)' });
    const video = Object.assign(document.createElement('video'), { muted: true, srcObject: canvas.captureStream() });
    const painter = setInterval(() => context.fillRect(0, 0, 32, 16), 10);
    context.fillRect(0, 0, 32, 16);
    await video.play();
    clearInterval(painter);
    return levelsOf(video);
  });
  expect(levels).toHaveLength(32 * 16 * 3);
  expect(Math.max(...levels.map((level, i) => Math.abs(level - COLOURS[3][i % 3])))).toBeLessThanOrEqual(3);
});

test.each(['I420', 'NV12'])('an %s frame gives its visible rectangle in its colour space', async (format) => {
  const [actual, whole] = await page.evaluate(async (format) => {
    const data = Uint8Array.from({ length: 8 * 6 * 1.5 }, (_, i) => i * 37);
    const colorSpace = { matrix: 'bt709', fullRange: true, primaries: 'bt709', transfer: 'bt709' };
    const visibleRect = { x: 2, y: 2, width: 5, height: 3 };
    const frame = frameOf(data, { format, codedWidth: 8, codedHeight: 6, colorSpace, visibleRect });
    const levels = [await levelsOf(frame), await levelsOf({ data, width: 8, height: 6, format, colorSpace })];
    frame.close();
    return levels;
  }, format);
  expect(actual).toEqual([2, 3, 4].flatMap((y) => whole.slice((y * 8 + 2) * 3, (y * 8 + 7) * 3)));
});

test.each([
  [{ rotation: 90 }, [3, 0, 4, 1, 5, 2]],
  [{ flip: true }, [2, 1, 0, 5, 4, 3]],
])('a frame with %j comes out as it is shown', async (init, order) => {
  const levels = await page.evaluate((init) => {
    const frame = frameOf(chart().data, init);
    return levelsOf(frame).finally(() => frame.close());
  }, init);
  expect(levels).toEqual(order.flatMap((i) => COLOURS[i]));
});

test('frames that are read at the same time keep their own pixels', async () => {
  const levels = await page.evaluate(async () => {
    const frames = [10, 20, 30].map((level) => frameOf(new Uint8Array(24).fill(level)));
    await levelsOf(frames[0]);
    const results = await Promise.all(frames.map((frame) => levelsOf(frame, 'GRAY')));
    frames.forEach((frame) => frame.close());
    return results;
  });
  expect(levels).toEqual([10, 20, 30].map((level) => Array(6).fill(level)));
});

test('the engine itself turns, flips and stretches a frame, for regions too', async () => {
  const { turned, cut, size } = await page.evaluate(async () => {
    const context = OffscreenCanvasRenderingContext2D.prototype;
    const { drawImage } = context;
    context.drawImage = undefined;
    const frame = frameOf(chart().data, { rotation: 90, flip: true });
    const wide = frameOf(chart().data, { displayWidth: 6, displayHeight: 2 });
    const run = (source, options) => ocellus.preprocess(source, { dtype: 'uint8', layout: 'NHWC', ...options });
    try {
      return {
        turned: Array.from((await run(frame, { rotate: 90 })).tensor.data),
        cut: Array.from((await run(frame, { regions: [{ x: 1, y: 1, width: 1, height: 2 }] })).tensor.data),
        size: (await run(wide)).transform.sourceSize,
      };
    } finally {
      context.drawImage = drawImage;
      frame.close();
      wide.close();
    }
  });
  // The frame is shown as the rows [0, 3], [1, 4] and [2, 5].
  expect(turned).toEqual([2, 1, 0, 5, 4, 3].flatMap((i) => COLOURS[i]));
  expect(cut).toEqual([4, 5].flatMap((i) => COLOURS[i]));
  expect(size).toEqual({ width: 6, height: 2 });
});

test('the unused byte of a frame is not alpha', async () => {
  const levels = await page.evaluate(() => {
    const frame = frameOf(Uint8Array.of(1, 2, 3, 0), { format: 'BGRX', codedWidth: 1, codedHeight: 1 });
    return levelsOf(frame, 'RGBA').finally(() => frame.close());
  });
  expect(levels).toEqual([3, 2, 1, 255]);
});

test('sources are captured at once, and only our own frames are closed', async () => {
  const result = await page.evaluate(async () => {
    const frame = frameOf(chart().data);
    const clones = [];
    frame.clone = () => clones[clones.push(VideoFrame.prototype.clone.call(frame)) - 1];
    await levelsOf(frame);
    const canvas = paint(new OffscreenCanvas(1, 1));
    const pending = [levelsOf(frame), levelsOf(canvas)];
    frame.close();
    canvas.width = 1;
    return { levels: await Promise.all(pending), cloneWidths: clones.map((clone) => clone.codedWidth) };
  });
  expect(result).toEqual({ levels: [COLOURS.flat(), COLOURS.flat()], cloneWidths: [0, 0] });
});

test('unusable sources are refused with the reason, and the next call works', async () => {
  const [errors, levels] = await page.evaluate(async () => {
    const closed = [frameOf(chart().data), await createImageBitmap(chart())];
    closed.forEach((source) => source.close());
    const sources = [...closed, document.createElement('video'), new Image(), new Blob(['no image']), 'cat.png'];
    const refusals = sources.map((source) => levelsOf(source).catch((error) => `${error.code} ${error.message}`));
    return [await Promise.all(refusals), await levelsOf(paint(new OffscreenCanvas(1, 1)))];
  });
  const causes = ['Frame.*closed', 'Bitmap.*closed', 'loadeddata', 'no source', 'Blob.*decoded', 'cat.png.*fetch'];
  expect(errors).toEqual(causes.map((cause) => expect.stringMatching(`^INVALID_INPUT .*${cause}`)));
  expect(levels).toEqual(COLOURS.flat());
});
