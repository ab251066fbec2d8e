// Damaged copies of the published models load or get a coded error, and spoil nothing.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

import { expect, test } from '@jest/globals';

import { isolatedEngine } from '../support/memory.mjs';
import { ARRAYS } from '../support/models.mjs';

const COPIES = 100;
const REFUSALS = ['INVALID_MODEL', 'UNSUPPORTED', 'LIMIT_EXCEEDED', 'OUT_OF_MEMORY', 'LOAD_FAILED'];

const read = (file) => readFileSync(path.join(process.env.OCELLUS_CORPUS, file));
const engine = await isolatedEngine(2 ** 31 / 65536);

/** Weights are most of a file and tolerate anything, so the damage goes where the bytes are mostly small. */
function damaged(file, seed) {
  let state = seed;
  const below = (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
  below(1);
  if (seed % 10 === 0) return file.subarray(0, below(file.length));
  const copy = Uint8Array.from(file);
  const isStructure = (at) =>
    copy.subarray(at, at + 24).every((byte) => byte < 128) &&
    copy.subarray(at, at + 8).some((byte) => byte > 0 && byte < 32);
  for (let count = 1 + below(3); count > 0; count--) {
    let at = below(copy.length);
    for (let tries = 0; tries < 5000 && !isStructure(at); tries++) at = below(copy.length);
    copy[at] = [0, 255, 127, copy[at] + 1, copy[at] - 1, below(256)][below(6)];
  }
  return copy;
}

test.each(JSON.parse(read('cases.json')))('$model', async ({ model, inputs }) => {
  const file = read(model);
  const tensorOf = ({ dtype, shape, file }) => ({
    data: new ARRAYS[dtype](new Uint8Array(gunzipSync(read(file))).buffer),
    shape,
  });
  const tensors = Object.fromEntries(Object.entries(inputs).map(([name, stored]) => [name, tensorOf(stored)]));
  const bytesOf = async (session) =>
    Buffer.concat(Object.values(await session.run(tensors)).map(({ data }) => Buffer.from(data.buffer)));
  const witness = await engine.load(file);
  const expected = await bytesOf(witness);

  const faults = [];
  let refused = 0;
  for (let seed = 1; seed <= COPIES; seed++) {
    const [copy, start] = [damaged(file, seed), performance.now()];
    const note = (error) =>
      void (REFUSALS.includes(error.code) || faults.push(`${seed}: ${error.code}: ${error.message}`));
    const session = await engine.load(copy).catch(note);
    if (performance.now() - start > 2000) faults.push(`${seed} took over 2 s`);
    if (!session) refused++;
    await session?.run(tensors).catch((error) => error.code === 'INVALID_INPUT' || note(error));
    await session?.dispose();
  }
  expect(faults).toEqual([]);
  expect(refused).toBeGreaterThan(COPIES / 10);

  await witness.reset();
  for (const session of [witness, await engine.load(file)]) {
    expect((await bytesOf(session)).equals(expected)).toBe(true);
    await session.dispose();
  }
});
