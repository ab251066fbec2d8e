import { cores, isPageThread } from '#host/io.js';

import { BOOLEAN, checkOptions, FUNCTION, oneOf, POSITIVE_INTEGER, RECORD, SIGNAL, type Rule } from './checks.js';
import { compileEngine } from './engine/compile.js';
import { getEngine } from './engine/engine.js';
import { MAX_THREADS } from './engine/helpers.js';
import { invalidInput, OcellusError } from './errors.js';
import { LocalRunner } from './local-runner.js';
import type { Runner } from './runner.js';
import { Session } from './session.js';
import { nameOfSource, readSource } from './source.js';
import { isolated } from './telemetry.js';
import type { LoadOptions, ModelSource } from './types.js';
import { loadWithWeights } from './weights.js';
import { getWorker } from './worker/client.js';
import { RemoteRunner } from './worker/remote-runner.js';

/** More threads gain little on camera-sized models, and would take cores from the page. */
const MAX_DEFAULT_THREADS = 4;

const OPTIONS: Record<keyof LoadOptions, Rule> = {
  backend: /* @__PURE__ */ oneOf('auto', 'cpu', 'webgpu'),
  threads: POSITIVE_INTEGER,
  worker: BOOLEAN,
  gpu: ['a GPU, such as navigator.gpu', (value) => typeof (value as Partial<GPU>)?.requestAdapter === 'function'],
  device: ['a GPUDevice', (value) => typeof (value as Partial<GPUDevice>)?.createBuffer === 'function'],
  precision: /* @__PURE__ */ oneOf('float32', 'float16'),
  weights: RECORD,
  outputs: [
    'an array of one or more names',
    (value) => Array.isArray(value) && value.length > 0 && value.every((name) => typeof name === 'string'),
  ],
  signature: ['a string', (value) => typeof value === 'string'],
  signal: SIGNAL,
  onProgress: FUNCTION,
  telemetry: FUNCTION,
};

/** The download, the compilation and the worker's start all overlap. */
async function startRunner(source: ModelSource, options: LoadOptions): Promise<Runner> {
  const settings = {
    threads: Math.min(options.threads ?? Math.min(cores(), MAX_DEFAULT_THREADS), MAX_THREADS),
    outputs: [...new Set(options.outputs)],
    signature: options.signature ?? '',
    backend: options.backend,
    precision: options.precision,
    gpu: options.gpu as GPU | undefined,
    device: options.device as GPUDevice | undefined,
  };
  const listener = options.telemetry && isolated(options.telemetry);
  const worker = (options.worker ?? (isPageThread() && !options.gpu && !options.device)) ? getWorker() : undefined;
  const [compiled, , bytes] = await Promise.all([compileEngine(), worker ?? getEngine(), readSource(source, options)]);
  options.signal?.throwIfAborted();
  try {
    return await loadWithWeights<Runner>(source, bytes, options, async (files) =>
      worker
        ? RemoteRunner.load(worker, compiled, files, settings, listener)
        : LocalRunner.load(await getEngine(), files, settings, listener),
    );
  } catch (error) {
    const name = nameOfSource(source);
    throw name && error instanceof OcellusError ? new OcellusError(error.code, `${name}: ${error.message}`) : error;
  }
}

/** An abort rejects at once, although a worker cannot be interrupted while it builds a model. */
function unlessAborted(starting: Promise<Runner>, signal?: AbortSignal): Promise<Runner> {
  return new Promise((resolve, reject) => {
    // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- the reason is the caller's own.
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    starting
      .then((runner) => (signal?.aborted ? runner.dispose() : resolve(runner)))
      .catch(reject)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** Loads a .onnx, .tflite or .mnn model. The format is told by content, not by name. */
export async function load(source: ModelSource, options: LoadOptions = {}): Promise<Session> {
  checkOptions(options, OPTIONS);
  const { signal } = options;
  signal?.throwIfAborted();
  if (options.worker && (options.gpu ?? options.device)) {
    invalidInput("the options 'gpu' and 'device' cannot go to a worker; leave out 'worker'");
  }
  return new Session(await unlessAborted(startRunner(source, options), signal), options);
}
