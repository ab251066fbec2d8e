// Runs each JavaScript sample of the manual as it stands: in Node if it begins with "// In Node", and
// otherwise in a page. The files and the variables that samples take for granted are made here.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

import { expect, test } from '@jest/globals';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { launchWithCamera } from '../../tests/support/camera.mjs';
import { FACE_MODEL, randomTensor, ROOT } from '../../tests/support/models.mjs';
import { PHOTO } from '../../tests/support/photo.mjs';
import { APP, closeLater, DIST, run, startServer, write } from './app.mjs';

const SAMPLES = [
  'README.md',
  ...readdirSync(`${ROOT}docs`)
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
].flatMap((file) =>
  [...readFileSync(ROOT + file, 'utf8').matchAll(/^```js\n([^]*?)^```/gm)].map(([, code], i) => [file, i + 1, code]),
);

/** The mean colour, times a matrix. */
const pooling = (input, side, output, weight) =>
  onnxModel({
    inputs: { [input]: { shape: [1, 3, side, side] } },
    constants: { weight },
    nodes: [
      ['ReduceMean', [input], 'colour', { axes: [2, 3], keepdims: 0 }],
      ['MatMul', ['colour', 'weight'], output],
    ],
    outputs: [output],
  });
const classifier = pooling('input', 224, 'logits', randomTensor([3, 1000], 1));
const FILES = {
  'classifier.onnx': classifier,
  'detector.onnx': pooling('images', 640, 'boxes', randomTensor([3, 4], 2)),
  'external.onnx': pooling('input', 224, 'logits', { shape: [3, 2], external: { location: 'model.onnx_data' } }),
  'model.onnx_data': new Uint8Array(24),
  'faces.tflite': readFileSync(FACE_MODEL),
  'selfie.tflite': readFileSync(`${ROOT}node_modules/@mediapipe/selfie_segmentation/selfie_segmentation.tflite`),
  'cat.jpg': readFileSync(PHOTO),
};
for (const [name, bytes] of Object.entries(FILES)) write(`manual/${name}`, bytes);

const folder = path.join(APP, 'manual');
const common = path.join(APP, 'node_modules/onnxruntime-common/dist/esm');
const server = await startServer({ mounts: { '/manual/': folder, '/dist/': DIST, '/common/': common } });
const browser = closeLater(await launchWithCamera(APP, ['--enable-unsafe-webgpu']));
const imports = {
  ocellus: '/dist/browser.js',
  'ocellus/inspect': '/dist/browser-inspect.js',
  'ocellus/ort': '/dist/browser-ort.js',
  'onnxruntime-common': '/common/index.js',
};
write(
  'manual/index.html',
  `<!doctype html><link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script>`,
);

async function runInPage(code) {
  const camera = await navigator.mediaDevices.getUserMedia({ video: true });
  const video = Object.assign(document.createElement('video'), { srcObject: camera, muted: true });
  await video.play();
  const pixels = new Float32Array(3 * 224 * 224);
  Object.assign(self, await import('ocellus'), {
    video,
    pixels,
    frame: new VideoFrame(video),
    device: await (await navigator.gpu.requestAdapter()).requestDevice(),
    bytes: await (await fetch('external.onnx')).arrayBuffer(),
    dataUrl: 'model.onnx_data',
    data: new Uint8Array(640 * 480 * 1.5),
    tensor: { data: pixels, shape: [1, 3, 224, 224] },
    inputs: { input: { data: pixels, shape: [1, 3, 224, 224] } },
    decode: ({ boxes }) => ({ boxes: [[...boxes.data]], scores: [0.9] }),
    // Which ends a loop over the camera.
    draw: () => camera.getTracks()[0].stop(),
  });
  await import(URL.createObjectURL(new Blob([code], { type: 'text/javascript' })));
}

test('the manual has samples', () => expect(SAMPLES.length).toBeGreaterThan(12));

test.each(SAMPLES)('%s, sample %i', async (_file, _number, code) => {
  if (code.startsWith('// In Node')) {
    write('manual/sample.mjs', code);
    return expect(run(process.execPath, ['sample.mjs'], { cwd: folder })).resolves.toEqual(expect.any(String));
  }
  const page = await browser.newPage();
  await page.goto(`${server.url}/manual/`);
  await expect(page.evaluate(runInPage, code)).resolves.toBeUndefined();
  await page.close();
});
