// The peers on WebGPU, at their tuned settings.
import { KeptBuffers } from './kept-buffers.mjs';

/** @import { Engine, Host } from '../types.js' */

/**
 * @param {Host} host
 * @returns {Promise<Engine>}
 */
export async function startLiteRtOnGpu(host) {
  const { getWebGpuDevice, loadAndCompile, loadLiteRt, Tensor } = await import('@litertjs/core');
  await loadLiteRt(host.prepareLiteRt());
  return {
    name: 'LiteRT.js',
    async load(bytes) {
      const model = await loadAndCompile(bytes, { accelerator: 'webgpu' });
      const device = /** @type {GPUDevice} */ (getWebGpuDevice());
      const kept = new KeptBuffers(device, (buffer, shape) => new Tensor(buffer, shape, 'float32'));
      const details = model.getOutputDetails();
      return {
        notes: model.isFullyAccelerated ? [] : ['Some operators ran on the CPU.'],
        async run(inputs) {
          const results = await model.run(kept.upload(inputs));
          const outputs = await kept.read(
            details.map(({ name, shape }) => ({ name, shape: [...shape], buffer: results[name].toGpuBuffer() })),
          );
          for (const tensor of Object.values(results)) tensor.delete();
          return outputs;
        },
        dispose: async () => model.delete(),
      };
    },
  };
}

/** @returns {Promise<Engine>} */
export async function startOnnxRuntimeOnGpu() {
  // What the package exports to Node has no WebGPU.
  const file = new URL('../node_modules/onnxruntime-web/dist/ort.webgpu.min.mjs', import.meta.url);
  /** @type {typeof import('onnxruntime-web')} */
  const { env, InferenceSession, Tensor } = await import(file.href);
  env.wasm.numThreads = 1;
  env.logLevel = 'error';
  return {
    name: 'onnxruntime-web',
    async load(bytes, network) {
      const session = await InferenceSession.create(bytes, {
        executionProviders: ['webgpu'],
        enableGraphCapture: true,
        preferredOutputLocation: 'gpu-buffer',
        freeDimensionOverrides: network?.openSizes,
        logSeverityLevel: 3,
      });
      const kept = new KeptBuffers(await env.webgpu.device, (buffer, dims) =>
        Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims }),
      );
      return {
        async run(inputs) {
          const results = Object.entries(await session.run(kept.upload(inputs)));
          return kept.read(results.map(([name, { gpuBuffer, dims }]) => ({ name, buffer: gpuBuffer, shape: dims })));
        },
        dispose: () => session.release(),
      };
    },
  };
}
