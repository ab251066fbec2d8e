// `ocellus/inspect`: operator signatures, and what the engine makes of a model.
import { getEngine } from './engine/engine.js';
import { LocalRunner } from './local-runner.js';
import { readSource } from './source.js';
import type { ModelSource, SessionInfo } from './types.js';
import { loadWithWeights } from './weights.js';

export { compareBackends, type CompareOptions, type Difference } from './compare.js';
export { madeUpInput } from './made-up-input.js';
export { SchemaInfo, type Slot } from './schema-info.js';

/** The signatures of the engine's primitives. */
export async function operatorSignatures(): Promise<string[]> {
  const engine = await getEngine();
  return engine.call(() => engine.native.operatorSignatures());
}

/** The operators that each format's models may use, in alphabetical order. */
export async function supportedOperators(): Promise<Record<SessionInfo['format'], string[]>> {
  const engine = await getEngine();
  const namesOf = (format: SessionInfo['format']): string[] =>
    engine.call(() => engine.native.operatorNames(format)).sort();
  return { onnx: namesOf('onnx'), tflite: namesOf('tflite'), mnn: namesOf('mnn') };
}

/** The optimised graph, one line for each node: for the declared input sizes if they are all known. */
export async function graphText(source: ModelSource): Promise<string> {
  const [bytes, engine] = await Promise.all([readSource(source), getEngine()]);
  const runner = await loadWithWeights(source, bytes, {}, (files) =>
    LocalRunner.load(engine, files, { backend: 'cpu', threads: 1, outputs: [], signature: '', onlyToInspect: true }),
  );
  try {
    return runner.graphText();
  } finally {
    await runner.dispose();
  }
}
