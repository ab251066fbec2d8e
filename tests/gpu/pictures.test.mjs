// `runImage` on raw pixels, whose shader must give what `preprocess` does.
import { expect, test } from '@jest/globals';
import { load, preprocess } from 'ocellus';

import { bufferOf, contentsOf, gpu, newDevice, watch } from '../support/gpu.mjs';
import { coded } from '../support/models.mjs';
import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { GEOMETRIES, mirrorModel } from '../support/pictures.mjs';
import { largestDifference, noise } from '../support/sampling.mjs';

const device = await newDevice();
const { during, live } = watch(device);
const open = (model) => load(model, { backend: 'webgpu', device, threads: 1 });
const mirror = await open(mirrorModel());

const BYTES = { RGBA: 4, BGRA: 4, RGB: 3, BGR: 3, GRAY: 1, NV12: 1, NV21: 1, I420: 1 };
function picture(format, width = 31, height = 21, rest = {}) {
  const stride = width * BYTES[format] + 3;
  return { data: noise(2 * stride * height + 1, width).subarray(1), width, height, stride, format, ...rest };
}

let dispatches = 0;
const createEncoder = device.createCommandEncoder.bind(device);
device.createCommandEncoder = () => {
  const encoder = createEncoder();
  const begin = encoder.beginComputePass.bind(encoder);
  return Object.assign(encoder, { beginComputePass: (...parts) => (dispatches++, begin(...parts)) });
};

/** Also expects that a shader did the work, in a pass ahead of the model's. */
async function expectAsOnCpu(session, source, options, tolerance = 1) {
  const { tensor, transform, transforms = [transform] } = await preprocess(source, options);
  const before = dispatches;
  const result = await session.runImage(source, options);
  const { data, shape } = result.outputs.y;
  const isClose = largestDifference(data, tensor.data) <= tolerance;
  expect({ options, shape, isClose, passes: dispatches - before }).toEqual({
    options,
    shape: tensor.shape,
    isClose: true,
    passes: 2,
  });
  expect(result.transforms).toEqual(transforms);
}

test.each([
  ['RGBA'],
  ['BGRA'],
  ['RGB'],
  ['BGR'],
  ['GRAY'],
  ['NV12'],
  ['NV21', { matrix: 'bt709', fullRange: true }],
  ['I420', { matrix: 'bt2020-ncl' }],
])('%s in every geometry', async (format, colorSpace = undefined) => {
  const source = picture(format, 31, 21, { colorSpace });
  for (const geometry of GEOMETRIES) {
    await expectAsOnCpu(
      mirror,
      source,
      { ...geometry, format: 'RGBA', scale: 1 },
      geometry.filter === 'nearest' ? 0 : 1,
    );
  }
});

test.each(['float32', 'uint8', 'int8'])('%s in every format and layout', async (dtype) => {
  const session = await open(mirrorModel(dtype));
  for (const format of ['RGB', 'BGR', 'GRAY', 'RGBA', 'BGRA']) {
    const each = (...values) => values.slice(0, format === 'GRAY' ? 1 : format.length);
    const normalizing = dtype === 'float32' && { mean: each(0.4, 0.5, 0.6, 0), std: each(0.2, 0.3, -0.4, 1) };
    for (const layout of ['NCHW', 'NHWC']) {
      const options = { width: 17, height: 17, fit: 'contain', filter: 'nearest', pad: each(1, 100, 200, 50) };
      await expectAsOnCpu(session, picture('RGBA'), { ...options, ...normalizing, format, layout, dtype }, 1e-5);
    }
  }
});

test('a model with a batch of one runs for each region, into one buffer', async () => {
  const session = await open(mirrorModel('float32', [1, 3, 4, 4]));
  const source = picture('RGB');
  const regions = [0, 5, 9].map((x) => ({ x, y: 2, width: 4, height: 4 }));
  const { tensor } = await preprocess(source, { regions, scale: 1 });
  const y = bufferOf(device, new Float32Array(3 * 48));
  const runs = [{ y }, undefined].map((into) => session.runImage(source, { regions, scale: 1, into }));
  source.data.fill(0);
  const [kept, read] = await Promise.all(runs);
  expect(kept.outputs.y.shape).toEqual([3, 3, 4, 4]);
  expect(await contentsOf(device, y)).toEqual(Array.from(tensor.data));
  expect(read.outputs.y.data).toEqual(tensor.data);
});

test('steady frames make nothing, changing sizes level off, and nothing is left', async () => {
  const before = live.size;
  const session = await open(mirrorModel('float32', [1, 3, 16, 16]));
  const frames = async (widths) => {
    for (const width of widths)
      await expectAsOnCpu(session, picture('NV12', width), { width: 16, height: 16, scale: 1 });
  };
  await frames([20, 64, 30]);
  expect(await during(() => frames([30, 30, 50, 21]))).toMatchObject({ made: 0, submits: 4 });
  await session.dispose();
  expect(live.size).toBe(before);
});

test.each([
  ['the picture dwarfs the tensor', mirrorModel(), { width: 2, height: 2 }],
  ['a pixel has too many taps', mirrorModel(), { width: 1, height: 1, antialias: true }],
  [
    'the CPU needs the tensor',
    onnxModel({ inputs: { x: { shape: [1, 3, -1, -1] } }, nodes: [['Identity', ['x'], 'y']], outputs: ['y'] }),
    {},
  ],
])('the CPU preprocesses where %s', async (_, model, options) => {
  const source = picture('RGB', 100, 100);
  const { outputs } = await (await open(model)).runImage(source, options);
  expect(outputs.y.data).toEqual((await preprocess(source, options)).tensor.data);
});

test('pictures go on after the device is lost', async () => {
  const devices = [];
  const requestAdapter = async () => {
    const adapter = await gpu.requestAdapter();
    const { features, limits, info } = adapter;
    return {
      features,
      limits,
      info,
      requestDevice: async (wanted) => (devices[devices.length] = await adapter.requestDevice(wanted)),
    };
  };
  const session = await load(mirrorModel(), { backend: 'webgpu', gpu: { requestAdapter }, threads: 1 });
  const run = async () => (await session.runImage(picture('RGB'), { scale: 1 })).outputs.y.data;
  const expected = await run();
  devices[0].destroy();
  await devices[0].lost;
  expect([await run(), devices.length]).toEqual([expected, 2]);
});

test('a session whose picture shader does not compile moves to the CPU', async () => {
  const failing = await newDevice();
  const session = await load(mirrorModel('float32', [1, 3, 21, 31]), {
    backend: 'webgpu',
    device: failing,
    threads: 1,
  });
  failing.createComputePipelineAsync = () => Promise.reject(new Error('no compiler'));
  const run = () => session.runImage(picture('RGB'));
  for (let i = 0; i < 2; i++) await expect(run()).rejects.toEqual(coded(expect, 'BACKEND_UNAVAILABLE', 'no compiler'));
  expect((await run()).outputs.y.data).toEqual((await preprocess(picture('RGB'))).tensor.data);
});
