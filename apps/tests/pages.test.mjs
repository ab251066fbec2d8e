// Pages that use the package with no bundler.
import path from 'node:path';

import { expect, test } from '@jest/globals';

import { launchWithCamera } from '../../tests/support/camera.mjs';
import { ROOT } from '../../tests/support/models.mjs';
import { APP, closeLater, DIST, expectRight, startServer, write } from './app.mjs';

const browser = closeLater(await launchWithCamera(APP, ['--use-fake-device-for-media-stream=fps=60']));
const mounts = { '/': path.join(APP, 'public'), '/dist/': DIST, '/models/': `${ROOT}node_modules/@mediapipe` };

write(
  'public/plain.html',
  '<!doctype html><link rel="icon" href="data:,"><script type="module" src="plain.js"></script>',
);
write('public/lfs.onnx', 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n');
write(
  'public/plain.js',
  `self.check = async ({ entry = '/dist/browser.js', model = 'model.onnx', ...options } = {}) => {
    try {
      const session = await (await import(entry)).load(model, { threads: 2, ...options });
      const { x4 } = await session.run({ x0: await (await fetch('input.json')).json() });
      return { ...session.info, data: [...x4.data] };
    } catch ({ code, message }) {
      return { code, message };
    }
  };
  if (!self.document) postMessage(await check());`,
);

async function open(serverOptions, prepare) {
  const { url } = await startServer({ mounts, ...serverOptions });
  const page = await browser.newPage();
  if (prepare) await page.addInitScript(prepare);
  await page.goto(`${url}/plain.html`);
  return Object.assign(page, {
    origin: url,
    check: (options) => page.evaluate((options) => self.check(options), options),
  });
}

function expectThreads(report, threads) {
  expect(report).toMatchObject({ threads });
  expectRight(report.data);
}

const STRICT = { headers: { 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" } };

test('a script tag, under a strict policy', async () => expectThreads(await (await open(STRICT)).check(), 2));

test('a module worker, under that policy', async () => {
  const inWorker = () =>
    new Promise((resolve) => (new Worker('plain.js', { type: 'module' }).onmessage = ({ data }) => resolve(data)));
  expectThreads(await (await open(STRICT)).evaluate(inWorker), 2);
});

test('a second origin, as a CDN serves it', async () => {
  const headers = { 'Access-Control-Allow-Origin': '*', 'Cross-Origin-Resource-Policy': 'cross-origin' };
  const cdn = await startServer({ mounts: { '/ocellus@1/dist/': DIST }, isolated: false, headers });
  const page = await open({ mounts: { '/': mounts['/'] } });
  for (const worker of [true, false])
    expectThreads(await page.check({ entry: `${cdn.url}/ocellus@1/dist/browser.js`, worker }), 2);
});

test('HTML and Git LFS pointers are named as such, with the URL', async () => {
  const page = await open();
  await page.route('**/*.wasm', (route) => route.fulfill({ contentType: 'text/html', body: '<!doctype html>' }), {
    times: 1,
  });
  expect((await page.check()).message).toMatch(new RegExp(`${page.origin}/dist/.*\\.wasm.*HTML`));
  for (const [file, kind] of [
    ['plain.html', 'HTML'],
    ['lfs.onnx', 'Git LFS'],
  ]) {
    const model = `${page.origin}/${file}`;
    expect(await page.check({ model })).toEqual({
      code: 'INVALID_MODEL',
      message: expect.stringMatching(`${model}.*${kind}`),
    });
  }
});

/** Records the maximum of each shared memory that is asked for, and refuses those above `most` pages. */
const limitingSharedMemory = (most) => `
  self.asked = [];
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) {
      if (limits.shared && asked.push(limits.maximum) && limits.maximum > ${most}) throw new RangeError('out of memory');
      return new Memory(limits);
    },
  });`;

test('without isolation it runs on one thread, names the headers, and asks for no shared memory', async () => {
  const page = await open({ isolated: false }, limitingSharedMemory(Infinity));
  for (const worker of [true, false]) {
    const report = await page.check({ worker });
    expectThreads(report, 1);
    expect(report.notes.join()).toMatch(/Cross-Origin-Opener-Policy.*Cross-Origin-Embedder-Policy/);
  }
  expect(await page.evaluate('asked')).toEqual([]);
});

test.each([
  [5000, 2, []],
  [0, 1, ['Only 1 of 2 threads could be started.']],
])('where shared memory ends at %i pages it tries less, and has %i threads', async (most, threads, notes) => {
  const page = await open({}, limitingSharedMemory(most));
  const report = await page.check({ worker: false });
  expectThreads(report, threads);
  expect(report.notes).toEqual(notes);
  expect(await page.evaluate('asked')).toEqual([65536, 16384, 4096]);
});

test('by default no task of the page takes 50 ms, in loading or over 300 frames', async () => {
  const longTasks = await (
    await open()
  ).evaluate(async () => {
    const camera = await navigator.mediaDevices.getUserMedia({ video: true });
    const durations = [];
    const observer = new PerformanceObserver((list) =>
      durations.push(...list.getEntries().map(({ duration }) => duration)),
    );
    observer.observe({ type: 'longtask' });
    const { load } = await import('/dist/browser.js');
    const session = await load('/models/selfie_segmentation/selfie_segmentation.tflite');
    const frames = session.stream(camera);
    for (let i = 0; i < 300; i++) await frames.next();
    await frames.return();
    const ours = durations.splice(0);
    // To show that such a task would have been seen.
    await new Promise((resolve) => setTimeout(resolve));
    for (const end = performance.now() + 60; performance.now() < end;);
    await new Promise((resolve) => setTimeout(resolve, 100));
    return { ours, deliberate: durations.length };
  });
  expect(longTasks).toEqual({ ours: [], deliberate: 1 });
});
