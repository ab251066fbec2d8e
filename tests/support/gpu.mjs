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

/** A buffer that can be an input and an output, with these contents. */
export function bufferOf(device, data, usage = 0x4 | 0x8) {
  const buffer = device.createBuffer({ size: data.byteLength, usage, mappedAtCreation: true });
  new Uint8Array(buffer.getMappedRange()).set(new Uint8Array(data.buffer));
  buffer.unmap();
  return buffer;
}

export async function contentsOf(device, buffer, ArrayType = Float32Array) {
  const readable = device.createBuffer({ size: buffer.size, usage: 0x1 | 0x8 });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, readable, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await readable.mapAsync(0x1);
  const contents = Array.from(new ArrayType(readable.getMappedRange()));
  readable.destroy();
  return contents;
}

/** Counts, from now on, what is made on a device and what crosses to and from it. `live` has what is not destroyed. */
export function watch(device) {
  const counts = { made: 0, submits: 0, written: 0, mapped: 0 };
  const live = new Set();
  const after = (object, name, listener) => {
    const method = object[name].bind(object);
    object[name] = (...parts) => {
      const result = method(...parts);
      listener(result, ...parts);
      return result;
    };
  };
  for (const name of ['createBindGroup', 'createShaderModule']) after(device, name, () => counts.made++);
  after(device, 'createBuffer', (buffer) => {
    counts.made++;
    live.add(buffer);
    after(buffer, 'destroy', () => live.delete(buffer));
    after(buffer, 'mapAsync', (_, mode, offset, size = buffer.size) => (counts.mapped += size));
  });
  after(device.queue, 'submit', () => counts.submits++);
  after(device.queue, 'writeBuffer', (_, buffer, offset, data) => (counts.written += data.byteLength));
  const during = async (work) => {
    for (const name in counts) counts[name] = 0;
    await work();
    return { ...counts };
  };
  return { during, live };
}
