/** @import { Engine, Values } from '../types.js' */

/**
 * The thread count holds for the rest of the page or process.
 * @param {number} threads
 * @returns {Promise<Engine>}
 */
export async function startOnnxRuntime(threads) {
  const { env, InferenceSession, Tensor } = await import('onnxruntime-web');
  env.wasm.numThreads = threads;
  env.logLevel = 'error';
  return {
    name: 'onnxruntime-web',
    async load(bytes) {
      const session = await InferenceSession.create(bytes, {
        executionProviders: ['wasm'],
        graphOptimizationLevel: 'all',
        // Both are off by default in this package.
        enableCpuMemArena: true,
        enableMemPattern: true,
      });
      // It falls back to one thread by itself, which would flatter us.
      if (env.wasm.numThreads !== threads) throw new Error(`onnxruntime-web could not start ${threads} threads`);
      return {
        async run(inputs) {
          const feeds = Object.entries(inputs).map(([name, { data, shape, dtype }]) => [
            name,
            dtype === 'bool' ? new Tensor(dtype, /** @type {Uint8Array} */ (data), shape) : new Tensor(data, shape),
          ]);
          const outputs = Object.entries(await session.run(Object.fromEntries(feeds)));
          return Object.fromEntries(outputs.map(([name, tensor]) => [name, /** @type {Values} */ (tensor.data)]));
        },
        dispose: () => session.release(),
      };
    },
  };
}
