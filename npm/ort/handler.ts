// One of our sessions, as onnxruntime-common drives it.
import {
  env,
  Tensor,
  type InferenceSession,
  type InferenceSessionHandler,
  type SessionHandler,
} from 'onnxruntime-common';

import { load, OcellusError } from '../bundle.js';
import type { Session } from '../session.js';
import type { TensorData, TensorLike } from '../tensor.js';
import type { LoadOptions, ModelSource, TensorInfo } from '../types.js';
import { fromHalves, toHalves } from './halves.js';

export const PROVIDER = 'ocellus';

export interface Provider extends InferenceSession.ExecutionProviderOption {
  /** The execution providers that the caller named. */
  wanted: string[];
}

function backendFor(wanted: string[]): LoadOptions['backend'] {
  if (wanted.length > 0 && wanted.every((name) => name === 'webgpu')) return 'webgpu';
  return wanted[0] === 'wasm' || wanted[0] === 'cpu' ? 'cpu' : 'auto';
}

function loadOptionsOf(options: InferenceSession.SessionOptions): LoadOptions {
  const files = (options.externalData ?? []).map((file): [string, ModelSource] =>
    typeof file === 'object' && 'path' in file ? [file.path, file.data] : [file, file],
  );
  return {
    backend: backendFor((options.executionProviders?.[0] as Provider).wanted),
    // Zero leaves the choice to the runtime.
    threads: options.intraOpNumThreads || env.wasm.numThreads || undefined,
    worker: env.wasm.proxy || undefined,
    weights: Object.fromEntries(
      files.flatMap(([name, source]) => [name, name.replace(/^\.\//, '')].map((key) => [key, source])),
    ),
  };
}

function inputOf(name: string, feed: Tensor): TensorLike {
  const { location, type, dims } = feed;
  if (type === 'string' || type.endsWith('int4') || location !== 'cpu') {
    throw new OcellusError('UNSUPPORTED', `the input '${name}' must be a numeric tensor on the CPU, of 8 bits or more`);
  }
  return { data: type === 'float16' ? fromHalves(feed.data as Uint16Array) : (feed.data as TensorData), shape: dims };
}

class Handler implements InferenceSessionHandler {
  readonly inputNames: string[];
  readonly outputNames: string[];
  readonly inputMetadata: InferenceSession.TensorValueMetadata[];
  readonly outputMetadata: InferenceSession.TensorValueMetadata[];

  constructor(private readonly session: Session) {
    const describe = ({ name, dtype, shape }: TensorInfo): InferenceSession.TensorValueMetadata => {
      const declared = session.declarations.find((each) => each.name === name);
      const sizes = shape.map((size, axis) => declared?.sizeNames[axis] || (size < 0 ? '' : size));
      return { name, isTensor: true, type: declared?.isFloat16 ? 'float16' : dtype, shape: sizes };
    };
    this.inputMetadata = session.inputs.map(describe);
    this.outputMetadata = session.outputs.map(describe);
    this.inputNames = session.inputs.map(({ name }) => name);
    this.outputNames = session.outputs.map(({ name }) => name);
  }

  async run(feeds: SessionHandler.FeedsType, fetches: SessionHandler.FetchesType): Promise<SessionHandler.ReturnType> {
    const results = await this.session.run(
      Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, inputOf(name, feed)])),
    );
    const wanted = this.outputMetadata.filter(({ name }) => Object.hasOwn(fetches, name));
    return Object.fromEntries(
      wanted.map(({ name, type }) => {
        const { data, shape } = results[name] as TensorLike;
        const tensor = new Tensor(
          type,
          type === 'float16' ? toHalves(data as Float32Array) : (data as TensorData),
          shape,
        );
        const target = fetches[name];
        if (!target) return [name, tensor];
        if (target.type !== type || target.size !== tensor.size) {
          throw new OcellusError(
            'INVALID_INPUT',
            `the tensor for the output '${name}' must be ${type}[${shape.join(', ')}]`,
          );
        }
        (target.data as Uint8Array).set(tensor.data as Uint8Array);
        return [name, target];
      }),
    );
  }

  dispose(): Promise<void> {
    return this.session.dispose();
  }

  /** onnxruntime-web's profiler writes to the console. Ours is `session.profile`. */
  startProfiling(): void {}
  endProfiling(): void {}
}

export async function openHandler(
  model: string | Uint8Array,
  options: InferenceSession.SessionOptions = {},
): Promise<Handler> {
  return new Handler(await load(model, loadOptionsOf(options)));
}
