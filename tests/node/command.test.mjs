// The `ocellus` command.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { afterAll, expect, test } from '@jest/globals';
import sharp from 'sharp';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { ARITHMETIC, FACE_MODEL, ROOT } from '../support/models.mjs';

const folder = mkdtempSync(path.join(tmpdir(), 'ocellus é '));
afterAll(() => rmSync(folder, { recursive: true }));
const write = (name, contents) => writeFileSync(path.join(folder, name), contents);

function ocellus(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [`${ROOT}dist/cli.js`, ...args], {
    cwd: folder,
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

function json(...args) {
  const { status, stdout, stderr } = ocellus(...args, '--json');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}

/** As NumPy's format document has it. */
function npy(descr, shape, data, isFortran = false) {
  const header =
    `{'descr': '${descr}', 'fortran_order': ${isFortran ? 'True' : 'False'}, 'shape': (${shape},), }`.padEnd(117) +
    '\n';
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, 'latin1'), Buffer.from(data.buffer)]);
}

const HOSTILE = '../\x1b[2J';
write('sum.onnx', ARITHMETIC);
write('a.npy', npy('<f4', [2, 3], Float32Array.of(1, 2, 3, 4, 5, 6)));
write('b.npy', npy('<f8', [2, 3], Float64Array.of(1, 0, 2, 0, 3, 1), true));
write('labels.txt', '\ufeffred\r\ngreen\r\nblue\r\n');
write(
  'colour.onnx',
  onnxModel({
    inputs: { x: { shape: [1, 3, 4, 4] } },
    nodes: [['GlobalAveragePool', ['x'], HOSTILE]],
    outputs: [HOSTILE],
  }),
);
for (const background of ['lime', 'blue']) {
  await sharp({ create: { width: 9, height: 7, channels: 3, background } }).toFile(
    path.join(folder, `${background}.png`),
  );
}

test('info lists the inputs and outputs', () => {
  expect(json('info', FACE_MODEL)).toMatchObject({
    format: 'tflite',
    inputs: [{ name: 'input', shape: [1, 128, 128, 3] }],
  });
  expect(ocellus('info', 'sum.onnx').stdout).toMatch(
    /Inputs\n +a +float32\[2, \?\][^]*Outputs\n +product[^]*opset +17/,
  );
});

test('run takes .npy files of other types and in Fortran order, and writes them', () => {
  const expected = [2, 8, 18, 16, 25, 42];
  expect(json('run', 'sum.onnx', 'a=a.npy', 'b=b.npy')).toEqual([
    { outputs: [{ name: 'product', dtype: 'float32', shape: [2, 3], data: expected }] },
  ]);
  json('run', 'sum.onnx', 'a=a.npy', 'b=b.npy', '--out', 'results');
  const file = readFileSync(path.join(folder, 'results/product.npy'));
  expect(file.toString('latin1')).toMatch(/^\x93NUMPY.*'<f4'.*False.*\(2, ?3\)/s);
  expect([...new Float32Array(new Uint8Array(file.subarray(-24)).buffer)]).toEqual(expected);
});

test('run labels each of several images, and keeps names out of paths and the terminal', () => {
  const args = [
    'run',
    'colour.onnx',
    'lime.png',
    'blue.png',
    '--labels',
    'labels.txt',
    '--top',
    '1',
    '--out',
    'colours',
  ];
  const results = json(...args, '--softmax');
  expect(results.map(({ outputs }) => outputs[0].top[0].label)).toEqual(['green', 'blue']);
  expect(results[0].outputs[0].top[0].value).toBeCloseTo(Math.E / (Math.E + 2), 5);
  expect(readdirSync(path.join(folder, 'colours'))).toHaveLength(2);
  const { stdout } = ocellus(...args, '--format', 'BGR', '--scale', '1', '--mean', '55');
  expect(stdout).toMatch(/blue\.png\n.*\\x1b\[2J.*\n +200 +0 +red/);
  expect(stdout).not.toContain('\x1b');
});

test('bench and profile make up their inputs', () => {
  const { runs, ms } = json('bench', 'sum.onnx', '--shape', 'a=2,3', 'b=b.npy', '--seconds', '0.05', '--threads', '1');
  expect(runs).toBeGreaterThan(1);
  expect(ms.fastest).toBeLessThanOrEqual(ms.median);
  expect(ocellus('profile', FACE_MODEL, '--trace', 'trace.json').stdout).toMatch(/By kernel\n.*ms.*%.*conv\./);
  expect(JSON.parse(readFileSync(path.join(folder, 'trace.json'))).traceEvents.length).toBeGreaterThan(30);
});

write(
  'odd.onnx',
  onnxModel({
    inputs: { x: { shape: [1] } },
    nodes: [
      ['Warp', ['x'], 'y'],
      ['Weft', ['x'], 'z'],
    ],
    outputs: ['y', 'z'],
  }),
);
write('cut.npy', npy('<f4', [2, 3], new Float32Array(5)));
write('two.txt', 'a\nb');

test.each([
  ['info odd.onnx', 1, /Warp[^]*Weft/],
  ['info lost.onnx', 1, /could not read lost\.onnx/],
  ['run sum.onnx a=a.npy', 1, /'b' is missing/],
  ['run sum.onnx a=a.npy b=cut.npy', 1, /cut\.npy.*cut off/],
  ['run colour.onnx lime.png --labels two.txt', 1, /2 labels.*3 values/],
  ['run sum.onnx a.npy', 2, /NAME=FILE.*'a', 'b'/],
  ['bench sum.onnx', 2, /--shape/],
  ['info sum.onnx --top 3', 2, /info does not take --top/],
  ['walk sum.onnx', 2, /no command 'walk'/],
])('%s fails with %i, and says why on standard error', (line, status, message) => {
  expect(ocellus(...line.split(' '))).toEqual({ status, stdout: '', stderr: expect.stringMatching(message) });
});

test('--help is a result', () => {
  expect(ocellus('--help')).toEqual({ status: 0, stdout: expect.stringMatching(/^Usage/), stderr: '' });
});
