// What shows only in a process of its own.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

import { expect, test } from '@jest/globals';
import sharp from 'sharp';

import { FACE_MODEL, ROOT } from '../support/models.mjs';
import { FACE_BOX, PHOTO, testWithPhoto } from '../support/photo.mjs';

const node = async (...args) =>
  (await promisify(execFile)(process.execPath, args, { cwd: ROOT, timeout: 50_000 })).stdout;

test.each([false, true])(
  'with worker: %s, a pending run keeps a script alive, and it exits with no dispose',
  async (worker) => {
    const script = `
    import { load } from 'ocellus';
    load(${JSON.stringify(FACE_MODEL)}, { worker: ${worker}, threads: 2 })
      .then((session) => session.run({ input: { data: new Float32Array(128 * 128 * 3), shape: [1, 128, 128, 3] } }))
      .then(({ regressors }) => console.log(String(regressors.shape)));`;
    expect(await node('--input-type=module', '-e', script)).toBe('1,896,16\n');
  },
);

testWithPhoto('the example finds the face in the sample photograph, and draws its box', async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
  try {
    const output = path.join(folder, 'faces.png');
    const printed = await node('examples/detect-faces.mjs', PHOTO, output);
    expect(printed).toMatch(/^1 face in/);
    const box = printed
      .match(/from \((\d+), (\d+)\) to \((\d+), (\d+)\)/)
      .slice(1)
      .map(Number);
    FACE_BOX.forEach((expected, i) => expect(Math.abs(box[i] - expected)).toBeLessThanOrEqual(1));
    const corner = await sharp(output)
      .extract({ left: box[0], top: box[1], width: 1, height: 1 })
      .removeAlpha()
      .raw()
      .toBuffer();
    expect([...corner]).toEqual([0x00, 0xe6, 0x76]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
