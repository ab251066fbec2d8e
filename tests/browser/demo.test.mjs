// The demo as a static site under a path, with a fake camera.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { buildSite } from '../../scripts/site.mjs';
import { serve } from '../../scripts/static-server.mjs';
import { launchWithCamera, LEFT } from '../support/camera.mjs';
import { FACE_MODEL } from '../support/models.mjs';
import { FACE_BOX, testWithPhoto as test } from '../support/photo.mjs';

const folder = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
const policy = { 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };
const server = await serve({ mounts: { '/some/path/': folder }, headers: policy });
let browser;
let page;
let errors;

beforeAll(async () => {
  await buildSite(folder);
  browser = await launchWithCamera(folder, ['--enable-unsafe-webgpu']);
});

afterEach(async () => {
  await page.close();
  expect(errors).toEqual([]);
});

afterAll(async () => {
  await Promise.all([browser?.close(), server.close()]);
  rmSync(folder, { recursive: true });
});

const statusSays = (text, id = 'status') => page.locator(`#${id}`, { hasText: text }).waitFor({ timeout: 20_000 });

async function open(prepare, viewport) {
  page = await browser.newPage({ viewport });
  errors = [];
  page.on('pageerror', (error) => errors.push(error));
  if (prepare) await page.addInitScript(prepare);
  await page.goto(`${server.url}/some/path/`);
  await statusSays('1 face in the sample picture');
}

/** How much neighbouring pixels of the view differ within a square. */
const detailAt = (x, y) =>
  page.evaluate(
    ([x, y]) => {
      const { data } = document.getElementById('view').getContext('2d').getImageData(x, y, 40, 40);
      return data.reduce((sum, level, i) => sum + (i % 160 > 3 ? (level - data[i - 4]) ** 2 : 0), 0);
    },
    [x, y],
  );

test('by keyboard alone, the camera gives a face, a sharp person, a blurred background and timings', async () => {
  await open();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await statusSays('1 face on camera');
  await page.locator('#rate', { hasText: /^\d+$/ }).waitFor();
  expect(await page.locator('#stages dd').allTextContents()).toEqual(Array(3).fill(expect.stringMatching(/\d ms$/)));
  const [face, flag] = [
    [LEFT + FACE_BOX[0] + 25, FACE_BOX[1] + 20],
    [LEFT + 10, 60],
  ];
  const blurred = [await detailAt(...face), await detailAt(...flag)];

  for (const key of ['Tab', 'Tab', 'Space']) await page.keyboard.press(key);
  await page.locator('#stages dd:nth-of-type(2)', { hasText: /^0\.0 ms/ }).waitFor();
  expect(blurred[0] / (await detailAt(...face))).toBeGreaterThan(0.9);
  expect(blurred[1] / (await detailAt(...flag))).toBeLessThan(0.3);
});

test('without permission for the camera it says so, and shows the sample', async () => {
  await open(
    () => (navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotAllowedError'))),
  );
  await page.click('#camera');
  await statusSays('The camera was not allowed. 1 face in the sample picture');
});

test('it switches to WebGPU', async () => {
  await open();
  await page.uncheck('#blur');
  await page.check('[value=webgpu]');
  await statusSays('adapter is software', 'notes');
  await page.click('#camera');
  await statusSays('1 face on camera');
  expect(await page.isChecked('[value=webgpu]')).toBe(true);
});

test('where WebGPU fails it goes back to the CPU', async () => {
  await open();
  await page.route('**/faces.tflite', (route) => route.abort());
  await page.click('[value=webgpu]');
  await statusSays('WebGPU does not work in this browser. 1 face');
  expect(await page.isChecked('[value=cpu]')).toBe(true);
});

test("on a phone it profiles the visitor's model, and keeps its names as text", async () => {
  await open(undefined, { width: 360, height: 720 });
  await page.setInputFiles('#file', FACE_MODEL);
  await statusSays(/runs in [\d.]+ ms on the CPU/, 'verdict');
  expect(await page.textContent('#report')).toMatch(/1 × 128 × 128 × 3.*regressors.*conv\.pointwise/);

  const name = `<img src=x onerror="throw 1">${'w'.repeat(200)}`;
  const model = onnxModel({ inputs: { [name]: { shape: [1, -1] } }, nodes: [['Exp', [name], 'y']], outputs: ['y'] });
  await page.setInputFiles('#file', {
    name: 'a.onnx',
    mimeType: 'application/octet-stream',
    buffer: Buffer.from(model),
  });
  await statusSays('a.onnx runs in', 'verdict');
  expect(await page.textContent('#report td')).toBe(name);
  await page.fill('#shapes input', '2, 5');
  await page.keyboard.press('Enter');
  await statusSays('has the shape [2, 5]', 'verdict');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  await page.setInputFiles('#file', path.join(folder, 'index.html'));
  await statusSays('HTML', 'verdict');
});
