// Finds where the GPU's results part from the CPU's.
import { getEngine } from './engine/engine.js';
import { checkInputs } from './inputs.js';
import { LocalRunner } from './local-runner.js';
import { copyOf, type RawTensor, type RunnerOptions } from './runner.js';
import { readSource } from './source.js';
import type { Inputs, LoadOptions, ModelSource } from './types.js';
import { loadWithWeights } from './weights.js';

export interface CompareOptions extends Pick<LoadOptions, 'gpu' | 'device' | 'precision' | 'weights' | 'signature'> {
  /** The relative error, in the Euclidean norm, up to which two tensors agree. By default 0.001. */
  tolerance?: number;
  /** Compare with the CPU's plain reference code, which is slow, in place of its kernels; if `'unoptimized'`, on the graph as it was imported. */
  reference?: boolean | 'unoptimized';
}

export interface Difference {
  /** Such as "Conv 'stem'". */
  node: string;
  error: number;
}

/** NaN and infinities must match. */
function relativeError(actual: RawTensor, expected: RawTensor): number {
  if (actual.shape.join() !== expected.shape.join()) return Infinity;
  let [difference, size] = [0, 0];
  for (let i = 0; i < expected.data.length; i++) {
    const [a, b] = [actual.data[i] ?? NaN, expected.data[i] ?? NaN];
    if (Number.isFinite(Number(b))) size += Number(b) ** 2;
    if (!Object.is(a, b)) difference += (typeof a === 'bigint' ? Number(a - BigInt(b)) : a - Number(b)) ** 2;
  }
  return difference === 0 ? 0 : Math.sqrt(difference / size) || Infinity;
}

/**
 * Runs a model on both backends. If its outputs differ, it names the first operator after which the
 * backends disagree; that takes a dozen or so further loads.
 */
export async function compareBackends(
  source: ModelSource,
  inputs: Inputs,
  options: CompareOptions = {},
): Promise<Difference | undefined> {
  const { tolerance = 1e-3, weights, signature = '', reference, ...others } = options;
  const [bytes, engine] = await Promise.all([readSource(source), getEngine()]);
  const run = async (backend: 'cpu' | 'webgpu', firstOperators?: number) => {
    const settings = { ...others, threads: 1, outputs: [], signature, backend, firstOperators } as RunnerOptions;
    if (backend === 'cpu') settings.reference = reference;
    const runner = await loadWithWeights(source, bytes, { weights }, (files) =>
      LocalRunner.load(engine, files, settings),
    );
    try {
      const request = { inputs: checkInputs(inputs, runner.description.inputs), lengths: [], borrowed: true };
      return { ...runner.description, results: await runner.run(request, ({ outputs }) => outputs.map(copyOf)) };
    } finally {
      await runner.dispose();
    }
  };
  const compare = async (firstOperators?: number): Promise<[Difference | undefined, number]> => {
    const [cpu, gpu] = [await run('cpu', firstOperators), await run('webgpu', firstOperators)];
    const differences = cpu.results.map((expected, i) => ({
      node: cpu.outputs[i]?.name ?? '',
      error: relativeError(gpu.results[i] as RawTensor, expected),
    }));
    return [differences.find(({ error }) => error > tolerance), cpu.operators];
  };

  const [whole, operators] = await compare();
  let first = whole;
  for (let [agreeing, differing] = [0, operators + 1]; whole && differing - agreeing > 1;) {
    const middle = (agreeing + differing) >> 1;
    const [difference] = await compare(middle);
    if (difference) [first, differing] = [difference, middle];
    else agreeing = middle;
  }
  return first;
}
