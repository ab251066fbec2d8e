// `npm run demo`: builds the package and serves the page in web/.
import './build.mjs';

import path from 'node:path';

import { root } from './commands.mjs';

const { serve } = await import('./static-server.mjs');
const folders = ['web', 'dist', 'examples', 'node_modules/@mediapipe/face_detection'];
const { url } = await serve({
  mounts: Object.fromEntries(folders.map((name) => [`/${name}/`, path.join(root, name)])),
});
console.log(`Open ${url}/web/index.html`);
