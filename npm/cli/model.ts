// Loads the model that a command names.
import { load } from '../bundle.js';
import type { Session } from '../session.js';
import type { LoadOptions } from '../types.js';
import { positiveOf, type Command } from './arguments.js';
import { showProgress } from './output.js';

/** Dawn ends the process if this is collected while a device lives. */
let gpu: GPU | undefined;

async function openGpu(): Promise<GPU> {
  try {
    return (gpu ??= (await import('webgpu')).create([]));
  } catch (cause) {
    throw new Error("--backend webgpu needs the package webgpu; run 'npm install webgpu'", { cause });
  }
}

export async function openSession({ model, options }: Command): Promise<Session> {
  showProgress(`Loading ${model}`);
  return load(model, {
    backend: (options.backend as LoadOptions['backend']) ?? 'cpu',
    gpu: options.backend === 'webgpu' ? await openGpu() : undefined,
    threads: positiveOf('threads', options.threads),
    outputs: options.outputs?.split(','),
    signature: options.signature,
    onProgress: ({ loaded, total }) =>
      showProgress(`Loading ${(loaded / 1e6).toFixed(1)}${total ? ` of ${(total / 1e6).toFixed(1)}` : ''} MB`),
  });
}
