// The benchmark's float networks on WebGPU: one submit, nothing on the CPU, few dispatches and the CPU's results.
// It needs an adapter, and gets the models as `npm run bench` does.
import path from 'node:path';

import { beforeAll, expect, jest, test } from '@jest/globals';
import { load } from 'ocellus';

import { prepareFolders } from '../../bench/setup.mjs';
import { SUITE } from '../../bench/suites/networks.mjs';
import { newDevice } from '../support/gpu.mjs';

/** The most dispatches, and the most distinct pipelines. */
const LIMITS = {
  BlazeFace: [23, 10],
  'Selfie segmentation': [45, 18],
  'Hand landmarks': [40, 13],
  'Pose landmarks': [65, 21],
  MobileNetV2: [39, 8],
  'ResNet-18': [25, 10],
  'YOLOv8n-shaped backbone': [28, 8],
  'PP-OCRv4 detection': [60, 30],
  'MiniLM, 16 tokens': [58, 9],
};
const TOLERANCE = 1e-3;
/** A software adapter takes its time. */
const TIMEOUT = 600_000;

const networks = Object.keys(LIMITS).map((name) => SUITE.find((network) => network.name === name));
let folders;
beforeAll(async () => (folders = await prepareFolders(networks.flatMap(({ files }) => Object.values(files)))), TIMEOUT);

async function runOnce(file, inputs, options) {
  const session = await load(path.join(folders[file.folder], file.path), { threads: 1, ...options });
  try {
    return await session.run(inputs);
  } finally {
    await session.dispose();
  }
}

const lengthOf = (numbers) => Math.sqrt(numbers.reduce((sum, number) => sum + number ** 2, 0));

test.each(networks.flatMap((network) => Object.keys(network.files).map((format) => [network.name, format, network])))(
  '%s as .%s',
  async (name, format, network) => {
    const [file, inputs] = [network.files[format], network.inputs(format)];
    const device = await newDevice();
    const compile = jest.spyOn(device, 'createComputePipelineAsync');
    const plans = [];
    const telemetry = (event) => event.name === 'plan' && plans.push(event.data);
    const actual = await runOnce(file, inputs, { backend: 'webgpu', device, telemetry });
    device.destroy();

    for (const [output, { data }] of Object.entries(await runOnce(file, inputs, { backend: 'cpu' }))) {
      const differences = data.map((number, i) => number - actual[output].data[i]);
      expect(lengthOf(differences)).toBeLessThanOrEqual(TOLERANCE * lengthOf(data));
    }
    expect(plans).toMatchObject([{ submits: 1, onCpu: [] }]);
    const [dispatches, pipelines] = LIMITS[name];
    expect(plans[0].kernels.length).toBeLessThanOrEqual(dispatches);
    expect(compile.mock.calls.length).toBeLessThanOrEqual(pipelines);
  },
  TIMEOUT,
);
