import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';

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

const ANSWERS = {
  '/moved': (response) => response.writeHead(302, { location: '/compressed' }).end(),
  '/compressed': (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(ARITHMETIC)),
  '/chunked': (response) => response.write(ARITHMETIC.subarray(0, 9), () => response.end(ARITHMETIC.subarray(9))),
  '/dropped': (response) =>
    response.writeHead(200, { 'content-length': 999 }).write(ARITHMETIC, () => response.destroy()),
  '/huge': (response) => response.writeHead(200, { 'content-length': 3e9 }).write(ARITHMETIC),
};
const awkward = createServer(({ url }, response) => ANSWERS[url](response));
await new Promise((resolve) => awkward.listen(0, '127.0.0.1', resolve));
const awkwardUrl = `http://127.0.0.1:${awkward.address().port}`;

afterAll(async () => {
  awkward.close().closeAllConnections();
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

test.each(['/moved', '/compressed', '/chunked'])('loads %s, and states no total that it cannot know', async (route) => {
  const reports = [];
  for (const options of [{}, { onProgress: (progress) => reports.push(progress) }]) {
    const session = await load(awkwardUrl + route, options);
    expect((await session.run(arithmeticInputs())).product.at(0, 0)).toBe(12);
  }
  expect(reports.at(-1)).toEqual({ loaded: ARITHMETIC.length });
});

test('a connection that is dropped names the address', async () => {
  await expect(load(`${awkwardUrl}/dropped`)).rejects.toEqual(coded(expect, 'LOAD_FAILED', '/dropped'));
});

test('a file over 2 GiB is refused unread', async () => {
  const sparse = path.join(folder, 'huge');
  writeFileSync(sparse, '');
  truncateSync(sparse, 3e9);
  for (const source of [sparse, `${awkwardUrl}/huge`, new ArrayBuffer(2 ** 31)])
    await expect(load(source)).rejects.toEqual(coded(expect, 'LIMIT_EXCEEDED', '2 GiB'));
});

test('aborting a load that has reached the worker rejects with the reason, and the next one works', async () => {
  const controller = new AbortController();
  const options = { worker: true, signal: controller.signal, telemetry: () => controller.abort('enough') };
  await expect(load(ARITHMETIC, options)).rejects.toBe('enough');
  expect((await load(ARITHMETIC, { worker: true })).info.format).toBe('onnx');
});

test('aborting a download that has stalled rejects with the reason', async () => {
  const stalled = new Response(new ReadableStream({ start: (stream) => stream.enqueue(ARITHMETIC.slice(0, 9)) }));
  const controller = new AbortController();
  await expect(load(stalled, { signal: controller.signal, onProgress: () => controller.abort('enough') })).rejects.toBe(
    'enough',
  );
});
