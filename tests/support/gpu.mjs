// WebGPU in Node, on the software adapter that scripts/software-gpu.mjs provides.
import { expect } from '@jest/globals';
import { load } from 'ocellus';
import { compareBackends } from 'ocellus/inspect';
import { create } from 'webgpu';

export const gpu = create([]);

/** A device with WebGPU's default limits, and with these features. */
export async function newDevice(...requiredFeatures) {
  return (await gpu.requestAdapter()).requestDevice({ requiredFeatures });
}

/** The profile's steps on the GPU, without the submits. */
export const dispatchesOf = ({ steps }) =>
  steps.filter(({ backend, kernel }) => backend === 'webgpu' && kernel !== 'submit');

/** Expects the results of the reference code, with nothing left to the CPU. Gives the kernel of each dispatch. */
export async function expectSameOnGpu(model, inputs, { tolerance = 1e-5, precision } = {}) {
  expect(await compareBackends(model, inputs, { gpu, tolerance, precision, reference: true })).toBeUndefined();
  const plans = [];
  const telemetry = ({ name, data }) => name === 'plan' && plans.push(data);
  const session = await load(model, { backend: 'webgpu', gpu, precision, threads: 1, telemetry });
  try {
    await session.run(inputs);
    expect(plans.flatMap(({ onCpu }) => onCpu)).toEqual([]);
    return plans.flatMap(({ kernels }) => kernels);
  } finally {
    await session.dispose();
  }
}
