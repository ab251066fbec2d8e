/** @import { Engine, Host } from '../types.js' */

/**
 * @param {Host} host
 * @param {number} threads
 * @param {import('../types.js').Backend} backend
 * @param {boolean} [worker] By default it runs on the calling thread, as the peers do.
 * @returns {Promise<Engine>}
 */
export async function startOcellus(host, threads, backend, worker = false) {
  const { load } = await host.importOcellus();
  return {
    name: 'Ocellus',
    async load(bytes) {
      const session = await load(bytes, { backend, worker, threads });
      const { info } = session;
      return {
        notes: info.threads === threads ? info.notes : [`Used ${info.threads} of ${threads} threads.`, ...info.notes],
        async run(inputs) {
          const outputs = Object.entries(await session.run(inputs));
          return Object.fromEntries(outputs.map(([name, tensor]) => [name, tensor.data]));
        },
        profile: async (inputs) => (await session.profile(inputs)).steps,
        dispose: async () => session.dispose(),
      };
    },
  };
}
