// Measures what a page downloads from the package to run a model on the CPU with default options,
// by loading one in Chromium. Fails over the budget.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';

import { launchChromium } from './chromium.mjs';
import { root, stop } from './commands.mjs';
import { serve } from './static-server.mjs';

const BUDGET_BYTES = 600_000;

/** @type {Set<string>} */
const requested = new Set();
const server = await serve({
  mounts: { '/dist/': path.join(root, 'dist'), '/model/': path.join(root, 'node_modules/@mediapipe/face_detection') },
  onRequest: (url) => requested.add(url),
});
const browser = await launchChromium();
try {
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate(async (entry) => {
    const { load, preprocess } = await import(entry);
    const session = await load('/model/face_detection_short_range.tflite', { threads: 2 });
    const { tensor } = await preprocess(new ImageData(128, 128), { layout: 'NHWC' });
    await session.run({ input: tensor });
  }, '/dist/browser.js');
} finally {
  await browser.close();
  await server.close();
}

const kilobytes = (/** @type {number} */ bytes) => `${(bytes / 1000).toFixed(1).padStart(7)} kB`;
let total = 0;
for (const url of [...requested].filter((name) => name.startsWith('/dist/')).sort()) {
  const size = gzipSync(readFileSync(path.join(root, url))).length;
  console.log(`${kilobytes(size)}  ${url.slice(1)}`);
  total += size;
}
console.log(`${kilobytes(total)}  gzipped in all, of a budget of ${BUDGET_BYTES / 1000} kB`);
if (total > BUDGET_BYTES) stop('The download is over its budget.');
