// Loads a model into this thread's engine, on the backend that suits it.
import type { Engine } from './engine/engine.js';
import type { NativeSession } from './engine/native.js';
import { messageOf } from './errors.js';
import { findGpu, type GpuAccess } from './gpu/access.js';
import { Executor } from './gpu/executor.js';
import { describeModel } from './model-description.js';
import type { Listener, MissingWeights, ModelDescription, ModelFiles, RunnerOptions } from './runner.js';
import { emit } from './telemetry.js';

export interface OpenModel {
  native: NativeSession;
  description: ModelDescription;
  executor: Executor | undefined;
}

/** Gives the names of the weight files that are missing. */
function read(
  engine: Engine,
  native: NativeSession,
  files: ModelFiles,
  options: RunnerOptions,
  record: boolean,
): string[] {
  const file = engine.call(() => new engine.native.Buffer());
  const fill = (bytes: Uint8Array): void => {
    const address = engine.call(() => file.reserve(bytes.length));
    new Uint8Array(engine.heap, address, bytes.length).set(bytes);
  };
  try {
    for (const [name, bytes] of files.weights) {
      fill(bytes);
      engine.call(() => native.addWeights(name, file));
    }
    fill(files.model);
    return engine.call(() => native.load(file, { ...options, record }));
  } finally {
    engine.free(file);
  }
}

/** Nothing if the GPU fails and `isOptional`. Then the session is on the CPU, and `access` has a note. */
async function startExecutor(
  engine: Engine,
  native: NativeSession,
  access: GpuAccess,
  isOptional: boolean,
): Promise<Executor | undefined> {
  try {
    return await Executor.start(engine, native, access.source);
  } catch (error) {
    if (!isOptional) throw error;
    access.notes = [`It runs on the CPU, since ${messageOf(error)}`];
    engine.call(() => native.moveToCpu());
    return undefined;
  }
}

export async function openModel(
  engine: Engine,
  files: ModelFiles,
  options: RunnerOptions,
  listener?: Listener,
): Promise<OpenModel | MissingWeights> {
  const threads = engine.build.threads ? options.threads : 1;
  const helpers = engine.helpers.start(threads - 1);
  const native = engine.call(() => new engine.native.Session());
  try {
    const missing = read(engine, native, files, { ...options, threads }, Boolean(listener));
    if (missing.length > 0) {
      engine.free(native);
      return { missing, model: files.model };
    }
    const access = await findGpu(options, () => engine.call(() => native.gainsFromGpu()));
    const model = engine.call(() => native.open(access?.settings));
    const executor = access && (await startExecutor(engine, native, access, options.backend !== 'webgpu'));
    const steps = engine.call(() => native.steps());
    if (listener) emit(native.events(), listener);
    const facts = { ...model, backend: executor ? 'webgpu' : 'cpu', notes: access?.notes ?? [] } as const;
    const description = describeModel(facts, steps, engine.build, options.threads, 1 + (await helpers));
    return { native, description, executor };
  } catch (error) {
    if (listener && !engine.crashed) emit(native.events(), listener);
    engine.free(native);
    throw error;
  }
}
