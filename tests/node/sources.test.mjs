import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { afterAll, expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { serve } from '../../scripts/static-server.mjs';
import { ARITHMETIC, arithmeticInputs, coded } from '../support/models.mjs';

const folder = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
// The format is told by content, so the extension is a wrong one.
const file = path.join(folder, 'my modèle #1.tflite');
writeFileSync(file, ARITHMETIC);
writeFileSync(path.join(folder, 'model'), ARITHMETIC);
const server = await serve({ mounts: { '/models/': folder } });

afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

test.each([
  ['a path', () => file],
  ['a file URL', () => pathToFileURL(file)],
  ['an http URL', () => `${server.url}/models/model`],
  ['a Response', () => new Response(ARITHMETIC)],
  ['a Blob', () => new Blob([ARITHMETIC])],
  ['an ArrayBuffer', () => ARITHMETIC.buffer],
  ['a view with an odd offset', () => new DataView(Uint8Array.of(9, ...ARITHMETIC, 9).buffer, 1, ARITHMETIC.length)],
])('loads %s', async (_, source) => {
  for (const worker of [false, true]) {
    const session = await load(source(), { worker });
    expect((await session.run(arithmeticInputs())).product.at(0, 0)).toBe(12);
  }
});

test('the bytes are captured before load returns', async () => {
  const bytes = ARITHMETIC.slice();
  const loading = load(bytes);
  bytes.fill(0);
  expect((await loading).info.format).toBe('onnx');
});

test('an HTTP error names the address and the status', async () => {
  await expect(load(`${server.url}/models/absent`)).rejects.toEqual(
    coded(expect, 'LOAD_FAILED', '/models/absent: the server answered 404'),
  );
});

test('reports the progress of a download', async () => {
  const reports = [];
  await load(`${server.url}/models/model`, { onProgress: (progress) => reports.push(progress) });
  expect(reports.at(-1)).toEqual({ loaded: ARITHMETIC.length, total: ARITHMETIC.length });
});

test('aborting a download that has stalled rejects with the reason', async () => {
  const stalled = new Response(new ReadableStream({ start: (stream) => stream.enqueue(ARITHMETIC.slice(0, 9)) }));
  const controller = new AbortController();
  await expect(load(stalled, { signal: controller.signal, onProgress: () => controller.abort('enough') })).rejects.toBe(
    'enough',
  );
});
