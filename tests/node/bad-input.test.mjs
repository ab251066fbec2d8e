import { readFileSync } from 'node:fs';

import { describe, expect, test } from '@jest/globals';
import { load, OcellusError } from 'ocellus';

import { ARITHMETIC, arithmeticInputs, coded, CONV_NET, FACE_MODEL } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';

const bytesOf = (text) => new TextEncoder().encode(text);
const { a, b } = arithmeticInputs();

describe.each([false, true])('with worker: %s', (worker) => {
  const unknownOperators = onnxModel({
    inputs: { x: { shape: [1] } },
    nodes: [
      ['Frobnicate', ['x'], 'y'],
      ['Relu', ['y'], 'z'],
      ['Quux', ['z'], 'w'],
      ['Tanh', ['x'], 'v', { gain: 2 }],
    ],
    outputs: ['w', 'v'],
  });

  test.each([
    ['an empty file', new Uint8Array(0), 'INVALID_MODEL', 'empty'],
    ['plain text', bytesOf('hello, world'), 'INVALID_MODEL', 'not a .mnn, .tflite or .onnx model'],
    ['a web page', bytesOf('\ufeff\n<!doctype html>'), 'INVALID_MODEL', 'HTML'],
    ['a Git LFS pointer', bytesOf('version https://git-lfs.github.com/spec/v1\n'), 'INVALID_MODEL', 'Git LFS'],
    ['a cut-off .tflite', readFileSync(FACE_MODEL).subarray(0, 100_000), 'INVALID_MODEL', 'cut off'],
    ['a cut-off .onnx', CONV_NET.subarray(0, 5000), 'INVALID_MODEL', 'cut off'],
    [
      'unknown operators',
      unknownOperators,
      'UNSUPPORTED',
      "Frobnicate (at 'Frobnicate_y'); Quux (at 'Quux_w'); Tanh with the attribute 'gain'",
    ],
    ['a missing file', '/no/such/model.onnx', 'LOAD_FAILED', '/no/such/model.onnx'],
    ['a number', 7, 'INVALID_INPUT', 'a model must be'],
  ])('%s is refused, and the next load works', async (_, source, code, words) => {
    const error = await load(source, { worker }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OcellusError);
    expect(error).toEqual(coded(expect, code, words));
    expect((await (await load(ARITHMETIC, { worker })).run({ a, b })).product.at(0, 0)).toBe(12);
  });

  test.each([
    ['a missing input', { a }, "'b' is missing"],
    ['a misnamed input', { a, B: b }, "no input 'B'; it has 'a', 'b'"],
    ['a tensor with no name', a, 'by name'],
    ['a bare array', { a: a.data, b }, "'data' and 'shape'"],
    ['the wrong type', { a: { ...a, data: new Float64Array(4) }, b }, 'Float32Array'],
    ['too few elements', { a: { ...a, shape: [2, 3] }, b }, 'has 4 elements'],
    ['an open size', { a: { ...a, shape: [2, -1] }, b }, 'whole numbers'],
    ['the wrong rank', { a: { ...a, shape: [4] }, b }, 'takes [2, -1]'],
    ['the wrong fixed size', { a: { ...a, shape: [1, 4] }, b }, 'takes [2, -1]'],
    [
      'sizes that disagree',
      { a, b: arithmeticInputs(1, 1, 3).b },
      "Add 'Add_sum': the shapes [2, 2] and [2, 3] do not broadcast",
    ],
  ])('%s is refused, and the next run works', async (_, inputs, words) => {
    const session = await load(ARITHMETIC, { worker });
    await session.run({ a, b });
    await expect(session.run(inputs)).rejects.toEqual(coded(expect, 'INVALID_INPUT', words));
    expect((await session.run({ a, b })).product.at(0, 0)).toBe(12);
  });

  test('a result past the size limit is refused, and the next run works', async () => {
    const outerSum = onnxModel({
      inputs: { x: { shape: [-1, 1] }, y: { shape: [1, -1] } },
      nodes: [['Add', ['x', 'y'], 'z']],
      outputs: ['z'],
    });
    const session = await load(outerSum, { worker });
    const run = (n) =>
      session.run({
        x: { data: new Float32Array(n).fill(1), shape: [n, 1] },
        y: { data: new Float32Array(n).fill(2), shape: [1, n] },
      });
    await expect(run(100_000)).rejects.toEqual(coded(expect, 'LIMIT_EXCEEDED', '2 GiB'));
    expect((await run(3)).z.at(2, 2)).toBe(3);
  });
});

test.each([
  [{ thread: 2 }, 'INVALID_INPUT', "no option 'thread'"],
  [{ threads: 0 }, 'INVALID_INPUT', "'threads' must be"],
  [{ backend: 'cuda' }, 'INVALID_INPUT', "'backend' must be"],
  [{ backend: 'webgpu' }, 'BACKEND_UNAVAILABLE', 'WebGPU'],
])('the options %j are refused', async (options, code, words) => {
  await expect(load(ARITHMETIC, options)).rejects.toEqual(coded(expect, code, words));
});
