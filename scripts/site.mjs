// Builds the demo in web/ as a static site, which works under any path.
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { build } from 'esbuild';

import { root } from './commands.mjs';
import { samplePhoto } from './sample-photo.mjs';
import { ISOLATION_HEADERS } from './static-server.mjs';

const MODELS = {
  'faces.tflite': 'face_detection/face_detection_short_range.tflite',
  'person.tflite': 'selfie_segmentation/selfie_segmentation.tflite',
};

/** @param {string} site A folder. Other files in it are left alone. */
export async function buildSite(site) {
  mkdirSync(path.join(site, 'ocellus'), { recursive: true });
  const copy = (/** @type {string} */ from, /** @type {string} */ to) =>
    copyFileSync(path.resolve(root, from), path.join(site, to));
  for (const name of ['index.html', 'style.css', 'icon.svg']) copy(`web/${name}`, name);
  for (const [name, file] of Object.entries(MODELS)) copy(`node_modules/@mediapipe/${file}`, name);
  for (const name of readdirSync(path.join(root, 'dist'))) {
    if (/^browser|\.(wasm|glue\.js)$/.test(name)) copy(`dist/${name}`, `ocellus/${name}`);
  }
  copy(samplePhoto(), 'sample.png');
  // Netlify and Cloudflare Pages read this. Elsewhere the page runs on one thread.
  const headers = Object.entries(ISOLATION_HEADERS).map((header) => `  ${header.join(': ')}\n`);
  writeFileSync(path.join(site, '_headers'), `/*\n${headers.join('')}`);

  /** @type {(found: { path: string }) => { path: string, external: true }} */
  const beside = ({ path: name }) => ({
    path: `./ocellus/${name.replace('ocellus', 'browser').replace('/', '-')}.js`,
    external: true,
  });
  await build({
    entryPoints: [path.join(root, 'web/main.mjs')],
    outfile: path.join(site, 'main.js'),
    bundle: true,
    format: 'esm',
    plugins: [{ name: 'the package as it is', setup: ({ onResolve }) => onResolve({ filter: /^ocellus/ }, beside) }],
  });
}
