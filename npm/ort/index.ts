// `ocellus/ort`: onnxruntime-web's interface, as a backend of the package onnxruntime-common.
import * as common from 'onnxruntime-common';

import { openHandler, PROVIDER, type Provider } from './handler.js';

export * from 'onnxruntime-common';

type Options = common.InferenceSession.SessionOptions;

// With a negative priority only sessions that name it get it, so another runtime in the same program keeps its own.
common.registerBackend(PROVIDER, { init: () => Promise.resolve(), createInferenceSessionHandler: openHandler }, -1);

/** The options are last, after a path, some bytes, or a buffer with an offset and a length. */
function create(model: unknown, ...rest: unknown[]): Promise<common.InferenceSession> {
  const given = rest.filter((part) => part !== undefined);
  const options = (typeof given.at(-1) === 'object' ? given.pop() : {}) as Options;
  if (given.length === 1) given.push((model as ArrayBuffer).byteLength - (given[0] as number));
  const wanted = (options.executionProviders ?? []).map((each) => (typeof each === 'string' ? each : each.name));
  const provider: Provider = { name: PROVIDER, wanted };
  const parts = [model, ...given, { ...options, executionProviders: [provider] }];
  return common.InferenceSession.create(...(parts as [string, Options]));
}

export const InferenceSession = new Proxy(common.InferenceSession, {
  get: (target, key): unknown => (key === 'create' ? create : Reflect.get(target, key)),
});

export default { ...common, InferenceSession };
