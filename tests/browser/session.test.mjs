import { afterAll, expect, test } from '@jest/globals';

import { launchChromium } from '../../scripts/chromium.mjs';
import { serve } from '../../scripts/static-server.mjs';
import { CONV_NET, largestDifference, plainConvNet, randomTensor, ROOT } from '../support/models.mjs';

const browser = await launchChromium();
const servers = [];
afterAll(() => Promise.all([browser, ...servers].map((resource) => resource.close())));

const INPUT = randomTensor([1, 3, 45, 38], 7);
const EXPECTED = plainConvNet(INPUT).data;

async function startServer(options = {}) {
  const folders = ['dist'];
  const requests = [];
  const mounts = Object.fromEntries(folders.map((name) => [`/${name}/`, ROOT + name]));
  const server = await serve({ mounts, onRequest: (url) => requests.push(url), ...options });
  servers.push(server);
  return { url: server.url, requests };
}

async function openPage(serverOptions) {
  const server = await startServer(serverOptions);
  const page = await browser.newPage();
  await page.goto(server.url);
  return { page, ...server };
}

/** Runs the convolutional model in the page, and checks its result. */
async function runModel(page, options = {}, entry = '/dist/browser.js') {
  const { error, info, data } = await page.evaluate(
    async ([entry, model, data, shape, options]) => {
      const { load } = await import(entry);
      try {
        const session = await load(new Uint8Array(model), options);
        const { x4 } = await session.run({ x0: { data: new Float32Array(data), shape } });
        return { info: session.info, data: Array.from(x4.data) };
      } catch ({ code, message }) {
        return { error: `${code}: ${message}` };
      }
    },
    [entry, Array.from(CONV_NET), Array.from(INPUT.data), INPUT.shape, options],
  );
  if (error) throw new Error(error);
  expect(largestDifference(data, EXPECTED)).toBeLessThan(2e-5);
  return info;
}

/** Makes the page an engine without relaxed SIMD, whose probe has the bytes FD 85. */
function refuseRelaxedSimd() {
  const { validate } = WebAssembly;
  WebAssembly.validate = (bytes) => !bytes.includes(0x85) && validate(bytes);
}

test.each([
  ['relaxed-threads', true, true],
  ['relaxed', true, false],
  ['simd-threads', false, true],
  ['simd', false, false],
])(
  'the build %s is fetched once, and runs in a worker and on the main thread',
  async (build, relaxedSimd, isolated) => {
    const { page, requests } = await openPage({ isolated });
    if (!relaxedSimd) await page.evaluate(refuseRelaxedSimd);
    for (const worker of [true, false]) {
      const info = await runModel(page, { worker, threads: 2 });
      expect(info).toMatchObject({ relaxedSimd, threads: isolated ? 2 : 1 });
      expect(info.notes.join().includes('Cross-Origin-Embedder-Policy')).toBe(!isolated);
    }
    expect(requests.filter((url) => url.endsWith('.wasm'))).toEqual([`/dist/${build}.wasm`]);
  },
);

test('importing starts nothing, and a page uses a worker by default', async () => {
  const { page, requests } = await openPage();
  await page.evaluate(async () => void (await import('/dist/browser.js')));
  expect(requests.filter((url) => /wasm|worker|glue/.test(url))).toEqual([]);
  await runModel(page, { threads: 1 });
  expect(requests).toContain('/dist/browser-worker.js');
});

test("it runs under a policy of 'self' and 'wasm-unsafe-eval'", async () => {
  const { page } = await openPage({
    headers: { 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" },
  });
  expect((await runModel(page, { threads: 2 })).threads).toBe(2);
});

test('it runs from a second origin, threads included', async () => {
  const cdn = await startServer({
    headers: { 'Access-Control-Allow-Origin': '*', 'Cross-Origin-Resource-Policy': 'cross-origin' },
  });
  const { page } = await openPage();
  expect((await runModel(page, { threads: 2 }, `${cdn.url}/dist/browser.js`)).threads).toBe(2);
});

test('where workers are forbidden it says so, and worker: false runs on one thread', async () => {
  const { page } = await openPage({ headers: { 'Content-Security-Policy': "worker-src 'none'" } });
  await expect(runModel(page)).rejects.toThrow(/LOAD_FAILED.*worker: false/);
  expect(await runModel(page, { worker: false, threads: 2 })).toMatchObject({
    threads: 1,
    notes: ['Only 1 of 2 threads could be started.'],
  });
});

test('a page served in place of the .wasm is named, and the next load works', async () => {
  const { page } = await openPage();
  await page.route('**/*.wasm', (route) => route.fulfill({ contentType: 'text/html', body: '<!doctype html>' }), {
    times: 1,
  });
  await expect(runModel(page)).rejects.toThrow(/LOAD_FAILED.*relaxed-threads\.wasm.*HTML/);
  await runModel(page);
});
