/** @import { TypedArray } from '@litertjs/core' */
/** @import { Engine, Host } from '../types.js' */

/**
 * @param {Host} host
 * @param {number} threads
 * @returns {Promise<Engine>}
 */
export async function startLiteRt(host, threads) {
  const { loadAndCompile, loadLiteRt, supportsFeature, Tensor } = await import('@litertjs/core');
  const limited = threads > 1 && !(await supportsFeature('relaxedSimd'));
  const numThreads = limited ? 1 : threads;
  await loadLiteRt(host.prepareLiteRt(), { threads: numThreads > 1 });
  return {
    name: 'LiteRT.js',
    limitation: limited ? 'Not timed: its threaded build needs relaxed SIMD, which this runtime lacks.' : undefined,
    async load(bytes) {
      const model = await loadAndCompile(bytes, { accelerator: 'wasm', cpuOptions: { numThreads } });
      // Those of the file's signature, if it has one, rather than of its tensors.
      const names = model.getInputDetails().map(({ name }) => name);
      return {
        async run(inputs) {
          /** @type {Record<string, InstanceType<typeof Tensor>>} */
          const feeds = {};
          for (const [position, name] of names.entries()) {
            const { data, shape } = inputs[name] ?? Object.values(inputs)[position];
            feeds[name] = new Tensor(/** @type {TypedArray} */ (data), shape);
          }
          const results = await model.run(feeds);
          const outputs = Object.entries(results).map(([name, tensor]) => [name, tensor.toTypedArray()]);
          for (const tensor of [...Object.values(feeds), ...Object.values(results)]) tensor.delete();
          return Object.fromEntries(outputs);
        },
        dispose: async () => model.delete(),
      };
    },
  };
}
