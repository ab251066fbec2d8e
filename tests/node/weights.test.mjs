import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { afterAll, describe, expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { serve } from '../../scripts/static-server.mjs';
import { coded } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

/** y = x × scale + shift, with both in external files. */
const modelWith = (location, other = location) =>
  onnxModel({
    inputs: { x: { shape: [2] } },
    constants: {
      scale: { shape: [2], external: { location, offset: 4 } },
      shift: { shape: [2], external: { location: other, offset: 12, length: 8 } },
    },
    nodes: [
      ['Mul', ['x', 'scale'], 'scaled'],
      ['Add', ['scaled', 'shift'], 'y'],
    ],
    outputs: ['y'],
  });
const WEIGHTS = new Uint8Array(Float32Array.of(NaN, 2, 3, 10, 20).buffer);

const outside = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
const folder = path.join(outside, 'models');
mkdirSync(path.join(folder, 'more'), { recursive: true });
const write = (name, bytes) => (writeFileSync(path.join(folder, name), bytes), path.join(folder, name));
write('../secret.bin', WEIGHTS);
write('net.data', WEIGHTS);
write('more/données 1.bin', WEIGHTS);
const file = write('net.onnx', modelWith('net.data', './more/données 1.bin'));
const requests = [];
let written = 0;
const server = await serve({ mounts: { '/files/': outside }, onRequest: (target) => requests.push(target) });

afterAll(async () => {
  await server.close();
  rmSync(outside, { recursive: true });
});

async function expectToWork(loading) {
  const session = await loading;
  const { y } = await session.run({ x: { data: Float32Array.of(1, 2), shape: [2] } });
  expect([...y.data]).toEqual([12, 26]);
  await session.dispose();
}

describe.each([false, true])('external weights, with worker: %s', (worker) => {
  test.each([
    ['a path', () => file],
    ['a file URL', () => pathToFileURL(file)],
    ['an http URL with a query', () => `${server.url}/files/models/net.onnx?v=a/b`],
    ['a Response', () => fetch(`${server.url}/files/models/net.onnx`)],
  ])('are found beside %s', async (_, source) => expectToWork(load(await source(), { worker })));

  test('may be passed by name, and are not detached', async () => {
    await expectToWork(load(modelWith('a', '../b'), { worker, weights: { a: WEIGHTS, '../b': new Blob([WEIGHTS]) } }));
    expect(WEIGHTS).toHaveLength(20);
  });

  test('are named when they are missing', async () => {
    await expect(load(write('lost.onnx', modelWith('lost.data')), { worker })).rejects.toEqual(
      coded(expect, 'LOAD_FAILED', `could not read ${path.join(folder, 'lost.data')}`),
    );
    await expect(load(modelWith('net.data'), { worker, weights: { 'other.data': WEIGHTS } })).rejects.toEqual(
      coded(expect, 'LOAD_FAILED', "needs the weight file 'net.data'"),
    );
  });
});

test.each([
  '../secret.bin',
  'more/../../secret.bin',
  '..\\secret.bin',
  path.join(outside, 'secret.bin'),
  'C:secret.bin',
  `${server.url}/files/secret.bin`,
])('the path %s leaves the folder, and is refused', async (location) => {
  const hostile = write(`hostile${++written}.onnx`, modelWith(location));
  for (const source of [hostile, `${server.url}/files/models/${path.basename(hostile)}`]) {
    await expect(load(source)).rejects.toEqual(coded(expect, 'INVALID_MODEL', "is not inside the model's folder"));
  }
  expect(requests.join()).not.toContain('secret');
});

test('an escape in a path stays text', async () => {
  write('escaped.onnx', modelWith('%2e%2e/escaped.bin'));
  await expect(load(`${server.url}/files/models/escaped.onnx`)).rejects.toEqual(coded(expect, 'LOAD_FAILED', '404'));
  expect(requests.at(-1)).toBe('/files/models/%252e%252e/escaped.bin');
});

test('a weight file that is cut off is named', async () => {
  await expect(load(modelWith('w'), { weights: { w: WEIGHTS.subarray(0, 10) } })).rejects.toEqual(
    coded(expect, 'INVALID_MODEL', "the weight file 'w' is cut off"),
  );
});

test('progress counts the weight files too', async () => {
  const reports = [];
  const model = modelWith('a', 'b');
  await load(model, { weights: { a: WEIGHTS, b: WEIGHTS }, onProgress: (progress) => reports.push(progress) });
  expect(reports.at(-1)).toEqual({ loaded: model.length + 40, total: model.length + 40 });
});
