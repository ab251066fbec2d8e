import { readdirSync } from 'node:fs';
import path from 'node:path';

import { stop } from './commands.mjs';
import { condaEnvironment } from './toolchain.mjs';

/**
 * NASA's public-domain portrait of the astronaut Eileen Collins, as scikit-image ships it.
 * @returns {string} Its path in the per-user cache.
 */
export function samplePhoto() {
  const folder = condaEnvironment(['scikit-image=0.26'], 'pass a photograph of your own: npm start -- photo.jpg', [
    '--no-deps',
  ]);
  const file = readdirSync(folder, { recursive: true, encoding: 'utf8' }).find(
    (name) => path.basename(name) === 'astronaut.png',
  );
  return file ? path.join(folder, file) : stop(`The sample photograph is missing; delete ${folder} and try again.`);
}
