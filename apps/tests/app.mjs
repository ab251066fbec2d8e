// The app that main.mjs has installed the tarball into.
import { execFile, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';

import { afterAll, expect } from '@jest/globals';

import { serve } from '../../scripts/static-server.mjs';
import { CONV_NET, largestDifference, plainConvNet, randomTensor, ROOT } from '../../tests/support/models.mjs';

export const APP = path.join(ROOT, 'apps/build');
export const TOOLS = path.join(ROOT, 'apps/node_modules');
export const DIST = path.join(APP, 'node_modules/ocellus/dist');

export function write(name, contents) {
  mkdirSync(path.dirname(path.join(APP, name)), { recursive: true });
  writeFileSync(path.join(APP, name), contents);
}

const input = randomTensor([1, 3, 45, 38], 7);
write('public/model.onnx', CONV_NET);
write('public/input.json', JSON.stringify({ data: [...input.data], shape: input.shape }));

export function expectRight(data) {
  expect(largestDifference(data, plainConvNet(input).data)).toBeLessThan(2e-5);
}

/** For the text that src/check.js gives. */
export function expectChecked(text, threads = 2) {
  const report = JSON.parse(text);
  expect(report).toEqual({
    threads,
    results: [expect.any(Array), expect.any(Array)],
    graph: expect.stringContaining('conv'),
  });
  report.results.forEach(expectRight);
}

const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

export function closeLater(resource) {
  cleanUps.push(() => resource.close());
  return resource;
}

export const startServer = async (options) => closeLater(await serve(options));

/** Gives its standard output. */
export async function run(program, args, { input, ...options } = {}) {
  const running = promisify(execFile)(program, args, { cwd: APP, env: process.env, maxBuffer: Infinity, ...options });
  running.child.stdin.end(input);
  return (await running.catch((error) => Promise.reject(new Error(error.message + error.stdout)))).stdout;
}

export const runScript = (code, program = process.execPath) => (
  write('script.mjs', code),
  run(program, ['script.mjs'])
);

/** Starts a program, and all that it starts, until the tests end. */
export function start(program, args) {
  const child = spawn(program, args, {
    cwd: APP,
    env: process.env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  cleanUps.push(() => child.exitCode === null && process.kill(-child.pid));
  return child;
}

/** The first address that a server prints. */
export function addressOf(child) {
  return new Promise((resolve, reject) => {
    let printed = '';
    child.on('exit', () => reject(new Error(printed)));
    child.stdout.on('data', (part) => {
      const [address] = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(stripVTControlCharacters((printed += part))) ?? [];
      if (address) resolve(address);
    });
  });
}
