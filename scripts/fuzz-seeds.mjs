// What the fuzzers start from: the small models of the conformance suites, and the project's own signatures.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { root, run } from './commands.mjs';

export const MAX_SEED_BYTES = 16384;
export const seedFolder = (/** @type {'models' | 'signatures'} */ kind) => path.join(root, 'build/seeds', kind);

/**
 * @param {string} suite
 * @param {{ name: string, model?: { data?: Uint8Array } }[]} cases
 */
export function keepSeeds(suite, cases) {
  mkdirSync(seedFolder('models'), { recursive: true });
  cases.forEach(({ model }, i) => {
    if (model?.data && model.data.length <= MAX_SEED_BYTES)
      writeFileSync(path.join(seedFolder('models'), `${suite}-${i}`), model.data);
  });
}

export function writeSignatureSeeds() {
  mkdirSync(seedFolder('signatures'), { recursive: true });
  run('git', ['ls-files', 'src/ops', 'tests/native/signature'], { stdio: 'pipe' })
    .trim()
    .split('\n')
    .flatMap(
      (file) =>
        readFileSync(path.join(root, file), 'utf8')
          .replace(/"\s+"/g, '')
          .match(/(?<=")[\w:.]+\([^"\n]*\) -> [^"\n]+/g) ?? [],
    )
    .forEach((signature, i) => writeFileSync(path.join(seedFolder('signatures'), String(i)), signature));
}
