// One engine's way from its import to a first result, in a page or process that has done nothing else.
import { startLiteRt } from '../engines/litert.mjs';
import { startOcellus } from '../engines/ocellus.mjs';
import { startOnnxRuntime } from '../engines/onnxruntime.mjs';
import { sum } from '../statistics.mjs';
import { networksOf } from '../suites/index.mjs';

/** @import { Format, Host, Job, Network, Start, Starter } from '../types.js' */

/** For a new browser to finish its own start. */
const SETTLE_MS = 400;
/** onnxruntime-web plans its memory in the second run. */
const FURTHER_RUNS = 2;

/**
 * Who can start on a network, and on which file. Ocellus takes the format of the first peer.
 * @param {Network} network
 * @returns {Partial<Record<Starter, Format>>}
 */
export function startersOf({ files: { tflite, onnx } }) {
  const format = tflite ? 'tflite' : 'onnx';
  return {
    Ocellus: format,
    'Ocellus in a worker': format,
    ...(tflite && { 'LiteRT.js': 'tflite' }),
    ...(onnx && { 'onnxruntime-web': 'onnx' }),
  };
}

/** Gives the set to which all wasm memories that are made or exported from now on are added. */
function watchMemories() {
  /** @type {Set<WebAssembly.Memory>} */
  const memories = new Set();
  const { Memory } = WebAssembly;
  const keep = (/** @type {unknown} */ value) => (
    value instanceof Memory && memories.add(value),
    /** @type {object} */ (value)
  );
  WebAssembly.Memory = new Proxy(Memory, { construct: (target, [limits]) => keep(new target(limits)) });
  for (const name of /** @type {const} */ (['instantiate', 'instantiateStreaming'])) {
    const apply = async (/** @type {Function} */ target, /** @type {unknown} */ _, /** @type {unknown[]} */ parts) => {
      const result = await target(...parts);
      Object.values((result.instance ?? result).exports).forEach(keep);
      return result;
    };
    Reflect.set(WebAssembly, name, new Proxy(WebAssembly[name], { apply }));
  }
  return memories;
}

/**
 * @param {Host} host
 * @param {Job} job
 * @returns {Promise<Start>}
 */
export async function runStartJob(host, job) {
  const { starter = 'Ocellus', threads } = job;
  const [network] = networksOf(job).filter(({ name }) => name === job.names[0]);
  const format = /** @type {Format} */ (startersOf(network)[starter]);
  const bytes = await host.read(/** @type {import('../types.js').ModelFile} */ (network.files[format]));
  const inputs = await network.inputs(format, host);
  const startEngine = {
    Ocellus: () => startOcellus(host, threads, 'cpu'),
    'Ocellus in a worker': () => startOcellus(host, threads, 'cpu', true),
    'LiteRT.js': () => startLiteRt(host, threads),
    'onnxruntime-web': () => startOnnxRuntime(threads),
  }[starter];
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  const memories = watchMemories();

  const begin = performance.now();
  const runner = await (await startEngine()).load(bytes);
  await runner.run(inputs);
  const ms = performance.now() - begin;

  for (let i = 0; i < FURTHER_RUNS; i++) await runner.run(inputs);
  return { ms, bytes: sum([...memories].map(({ buffer }) => buffer.byteLength)) };
}
