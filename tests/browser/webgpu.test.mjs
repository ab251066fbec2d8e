// GPU sessions in Chromium, on SwiftShader: pictures that go in as textures, and buffers of the page's device.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';

import { launchChromium } from '../../scripts/chromium.mjs';
import { serve } from '../../scripts/static-server.mjs';
import { ORIENTED } from '../support/image-files.mjs';
import { CONV_NET, largestDifference, plainConvNet, randomTensor, ROOT } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { GEOMETRIES, mirrorModel } from '../support/pictures.mjs';

/* global ocellus, openModel, noise, paint, frameOf, pixelsInTexture, differenceOf, calls -- beforeAll puts these in the page. */

/** Only with Vulkan can Chromium copy a video frame to a texture. */
const VULKAN = [
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];
const CAMERA = ['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream'];
const MIRROR = Array.from(mirrorModel());

const server = await serve({ mounts: { '/dist/': `${ROOT}dist` } });
let browser, page;

async function openPage(browser) {
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate(`import('/dist/browser.js').then((ocellus) => { self.ocellus = ocellus; })`);
  await page.evaluate(() => {
    let seed = 1;
    self.noise = (length, isOpaque) =>
      Uint8ClampedArray.from({ length }, (_, i) =>
        isOpaque && i % 4 === 3 ? 255 : (seed = (seed * 48271) % 0x7fffffff) & 255,
      );
    self.openModel = (model, options) =>
      ocellus.load(Uint8Array.from(model), { backend: 'webgpu', threads: 1, ...options });
    self.paint = (canvas, width = 32, height = 20, isOpaque = true) => {
      const pixels = new ImageData(noise(4 * width * height, isOpaque), width);
      Object.assign(canvas, { width, height }).getContext('2d').putImageData(pixels, 0, 0);
      return canvas;
    };
    self.frameOf = (format, init) =>
      new VideoFrame(noise(4 * 32 * 20, format.endsWith('A')), {
        format,
        codedWidth: 32,
        codedHeight: 20,
        timestamp: 0,
        ...init,
      });

    let device;
    /** What the browser itself makes of a frame, whose width is a multiple of 64. */
    self.pixelsInTexture = async (source) => {
      device ??= await (await navigator.gpu.requestAdapter()).requestDevice();
      const size = { width: source.displayWidth, height: source.displayHeight };
      const { COPY_SRC, COPY_DST, RENDER_ATTACHMENT } = GPUTextureUsage;
      const texture = device.createTexture({
        size,
        format: 'rgba8unorm',
        usage: COPY_SRC | COPY_DST | RENDER_ATTACHMENT,
      });
      const buffer = device.createBuffer({
        size: 4 * size.width * size.height,
        usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ,
      });
      device.queue.copyExternalImageToTexture({ source }, { texture }, size);
      const encoder = device.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * size.width }, size);
      device.queue.submit([encoder.finish()]);
      await buffer.mapAsync(GPUMapMode.READ);
      return { ...size, data: new Uint8Array(buffer.getMappedRange()), format: 'RGBA' };
    };

    self.calls = [];
    for (const [{ prototype }, ...names] of [
      [OffscreenCanvasRenderingContext2D, 'getImageData'],
      [VideoFrame, 'copyTo'],
      [GPUQueue, 'copyExternalImageToTexture'],
      [GPUDevice, 'createBuffer', 'createTexture', 'createBindGroup'],
    ]) {
      for (const name of names) {
        const method = prototype[name];
        prototype[name] = function (...parts) {
          calls.push(name);
          return method.apply(this, parts);
        };
      }
    }

    /** In levels, from the CPU's tensor. Afterwards `calls` has what the session called on this thread. */
    self.differenceOf = async (session, source, given, afterCall) => {
      const options = { format: 'RGBA', scale: 1, ...given };
      const { tensor, transform, transforms = [transform] } = await ocellus.preprocess(source, options);
      calls.length = 0;
      const run = session.runImage(source, options);
      afterCall?.();
      const result = await run;
      const { data, shape } = result.outputs.y;
      const [actual, expected] = [
        [shape, result.transforms],
        [tensor.shape, transforms],
      ].map((part) => JSON.stringify(part));
      if (actual !== expected) throw new Error(`${actual} is not ${expected}`);
      return data.reduce((most, value, i) => Math.max(most, Math.abs(value - tensor.data[i])), 0);
    };
  });
  return page;
}

beforeAll(async () => {
  browser = await launchChromium(['--enable-unsafe-webgpu', ...VULKAN, ...CAMERA]);
  page = await openPage(browser);
});

afterAll(() => Promise.all([browser?.close(), server.close()]));

/** The entries that are over a level. */
const strays = (differences) => Object.entries(differences).filter(([, difference]) => !(difference <= 1));

describe.each([
  ["on the page's thread", false],
  ['in the worker', true],
])('%s', (_, worker) => {
  beforeAll(() =>
    page.evaluate(async ([model, worker]) => void (self.mirror = await openModel(model, { worker })), [MIRROR, worker]),
  );

  test('a model runs on WebGPU', async () => {
    const input = randomTensor([1, 3, 12, 10], 1);
    const { backend, data } = await page.evaluate(
      async ([model, worker, data, shape]) => {
        const session = await openModel(model, { worker });
        const outputs = await session.run({ [session.inputs[0].name]: { data, shape } });
        return { backend: session.info.backend, data: Array.from(Object.values(outputs)[0].data) };
      },
      [Array.from(CONV_NET), worker, Array.from(input.data), input.shape],
    );
    expect(backend).toBe('webgpu');
    expect(largestDifference(data, plainConvNet(input).data)).toBeLessThan(1e-4);
  });

  test("every kind of source gives the CPU's tensor, and may be changed at once", async () => {
    const { differences, read } = await page.evaluate(async () => {
      const [canvas, offscreen] = [paint(document.createElement('canvas')), paint(new OffscreenCanvas(1, 1))];
      const blob = await offscreen.convertToBlob();
      const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
      const translucent = new ImageData(noise(4 * 32 * 20), 32);
      const [bitmap, frame] = [await createImageBitmap(canvas), new VideoFrame(canvas, { timestamp: 0 })];
      const filmed = paint(document.createElement('canvas'));
      const video = Object.assign(document.createElement('video'), { muted: true, srcObject: filmed.captureStream() });
      const painter = setInterval(() => filmed.getContext('2d').drawImage(canvas, 0, 0), 10);
      await video.play();
      clearInterval(painter);
      video.pause();
      const [differences, read] = [{}, []];
      for (const [name, [source, change]] of Object.entries({
        canvas: [canvas, () => paint(canvas)],
        offscreen: [offscreen, () => paint(offscreen, 5, 5)],
        translucentCanvas: [paint(new OffscreenCanvas(1, 1), 9, 30, false)],
        straightBitmap: [await createImageBitmap(translucent, { premultiplyAlpha: 'none' })],
        bitmap: [bitmap, () => bitmap.close()],
        frame: [frame, () => frame.close()],
        imageData: [translucent, () => translucent.data.fill(0)],
        image: [image],
        blob: [blob],
        bytes: [await blob.arrayBuffer()],
        video: [video],
        tooWide: [paint(new OffscreenCanvas(1, 1), 8200, 1)],
      })) {
        differences[name] = await differenceOf(self.mirror, source, { width: 24, height: 18 }, change);
        if (calls.includes('getImageData') || calls.includes('copyTo')) read.push(name);
      }
      return { differences, read };
    });
    expect(strays(differences)).toEqual([]);
    // How a video's frames are held is the browser's choice.
    expect(read.filter((name) => name !== 'video')).toEqual(worker ? [] : ['tooWide']);
  });

  test("a frame's visible rectangle, rotation, flip and display size count", async () => {
    const { differences, textures } = await page.evaluate(async () => {
      const [differences, textures] = [{}, new Set()];
      for (const format of ['RGBA', 'BGRA', 'BGRX', 'I420', 'NV12', 'I444']) {
        for (const init of [
          { visibleRect: { x: 4, y: 2, width: 22, height: 14 } },
          ...[0, 90, 180, 270].flatMap((rotation) => [{ rotation }, { rotation, flip: true }]),
          { rotation: 90, displayWidth: 40, displayHeight: 30, visibleRect: { x: 2, y: 0, width: 20, height: 18 } },
        ]) {
          const frame = frameOf(format, init);
          differences[format + JSON.stringify(init)] = await differenceOf(self.mirror, frame, {
            width: 25,
            rotate: 90,
          });
          if (!calls.includes('copyTo') && !calls.includes('getImageData')) continue;
          textures.add(format);
          frame.close();
        }
      }
      return { differences, textures: [...textures] };
    });
    expect(strays(differences)).toEqual([]);
    expect(textures).toEqual(worker ? [] : ['BGRX', 'I420', 'NV12', 'I444']);
  });

  test.each(['engine', 'browser'])(
    "a camera streams with the %s's colours, and makes nothing once it is steady",
    async (colorConversion) => {
      const seen = await page.evaluate(async (colorConversion) => {
        const camera = await navigator.mediaDevices.getUserMedia({ video: true });
        const [track] = camera.getVideoTracks();
        const options = { width: 128, height: 128, fit: 'contain', scale: 1, colorConversion };
        const seen = [];
        for await (const { outputs, transform, frame } of self.mirror.stream(track, options)) {
          const called = [...calls];
          const source = colorConversion === 'engine' ? frame : await pixelsInTexture(frame);
          const { data } = (await ocellus.preprocess(source, options)).tensor;
          const most = outputs.y.data.reduce((most, value, i) => Math.max(most, Math.abs(value - data[i])), 0);
          seen.push({ called, most, width: transform.sourceSize.width });
          if (seen.length === 3) await track.applyConstraints({ width: 320, height: 240 });
          if (frame.displayWidth === 320 || seen.length === 30) break;
          calls.length = 0;
        }
        track.stop();
        return seen;
      }, colorConversion);
      expect([seen[0].width, seen.at(-1).width]).toEqual([640, 320]);
      expect(seen[2].called).toEqual(
        worker ? [] : [colorConversion === 'engine' ? 'copyTo' : 'copyExternalImageToTexture'],
      );
      for (const { most } of seen) expect(most).toBeLessThanOrEqual(1);
    },
  );

  test('bad sources are named, and an abort leaves the session well', async () => {
    // The same server under another name is another origin.
    const foreign = `${server.url.replace('127.0.0.1', 'localhost')}/photo`;
    const png = await ORIENTED[0].make();
    await page.route(foreign, (route) =>
      route.fulfill({ body: png, headers: { 'Cross-Origin-Resource-Policy': 'cross-origin' } }),
    );
    const outcome = await page.evaluate(async (src) => {
      const [bitmap, frame] = [await createImageBitmap(paint(new OffscreenCanvas(1, 1))), frameOf('RGBA')];
      const controller = new AbortController();
      const aborted = [bitmap, frame].map((source) =>
        self.mirror.runImage(source, { signal: controller.signal }).catch(String),
      );
      controller.abort('enough');
      const difference = await differenceOf(self.mirror, frame);
      bitmap.close();
      frame.close();
      const sources = [
        bitmap,
        frame,
        new OffscreenCanvas(0, 0),
        new Blob(['text']),
        Object.assign(new Image(), { src }),
      ];
      const codes = await Promise.all(sources.map((source) => self.mirror.runImage(source).catch(({ code }) => code)));
      return { aborted: await Promise.all(aborted), difference, codes };
    }, foreign);
    expect(outcome).toEqual({ aborted: ['enough', 'enough'], difference: 0, codes: Array(5).fill('INVALID_INPUT') });
  });
});

test('a texture is sampled as on the CPU in every geometry, and files are turned upright', async () => {
  const files = await Promise.all(ORIENTED.map(async ({ make }) => Array.from(await make())));
  const differences = await page.evaluate(
    async ([model, geometries, files]) => {
      const session = await openModel(model, { worker: false });
      const canvas = paint(new OffscreenCanvas(1, 1));
      const differences = {};
      for (const options of geometries)
        differences[JSON.stringify(options)] = await differenceOf(session, canvas, options);
      for (const [i, bytes] of files.entries()) {
        const blob = new Blob([Uint8Array.from(bytes)]);
        const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
        for (const source of [blob, image, await createImageBitmap(blob)])
          differences[`${i} ${source}`] = await differenceOf(session, source);
      }
      return differences;
    },
    [MIRROR, GEOMETRIES, files],
  );
  expect(strays(differences)).toEqual([]);
});

test('a texture also serves an input that the CPU needs', async () => {
  const model = onnxModel({
    inputs: { x: { shape: [1, 4, -1, -1] } },
    nodes: [['Identity', ['x'], 'y']],
    outputs: ['y'],
  });
  const difference = await page.evaluate(
    async (model) => differenceOf(await openModel(model), paint(new OffscreenCanvas(1, 1)), { rotate: 90 }),
    Array.from(model),
  );
  expect(difference).toBe(0);
});

test("a canvas goes through two runs and the page's buffers", async () => {
  const { actual, expected, code } = await page.evaluate(async (model) => {
    const newDevice = async () => (await navigator.gpu.requestAdapter()).requestDevice();
    const { COPY_DST, COPY_SRC, MAP_READ } = GPUBufferUsage;
    const device = await newDevice();
    const session = await openModel(model, { device });
    const canvas = paint(new OffscreenCanvas(1, 1), 3, 2);
    const [first, last] = [COPY_SRC, MAP_READ].map((usage) =>
      device.createBuffer({ size: 72, usage: usage | COPY_DST }),
    );
    const { outputs } = await session.runImage(canvas, { into: { y: first }, scale: 1 });
    const y = (await newDevice()).createBuffer({ size: 72, usage: COPY_DST });
    const code = await session.run({ x: outputs.y }, { into: { y } }).catch((error) => error.code);
    await session.run({ x: outputs.y }, { into: { y: last } });
    await last.mapAsync(GPUMapMode.READ);
    const { tensor } = await ocellus.preprocess(canvas, { scale: 1 });
    return { actual: Array.from(new Float32Array(last.getMappedRange())), expected: Array.from(tensor.data), code };
  }, MIRROR);
  expect([actual, code]).toEqual([expected, 'INVALID_INPUT']);
});

test('a browser that cannot copy frames to textures reads their bytes', async () => {
  const plain = await launchChromium(['--enable-unsafe-webgpu']);
  try {
    const differences = await (
      await openPage(plain)
    ).evaluate(async (model) => {
      const session = await openModel(model, { worker: false });
      const differences = [];
      for (const source of [frameOf('RGBA'), frameOf('RGBA'), paint(new OffscreenCanvas(1, 1))])
        differences.push(await differenceOf(session, source));
      return differences;
    }, MIRROR);
    expect(differences).toEqual([0, 0, 0]);
  } finally {
    await plain.close();
  }
});
