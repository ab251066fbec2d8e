// Finds the files that hold a model's external weights.
import { locationBeside } from '#host/io.js';

import { quoteAll } from './checks.js';
import { OcellusError } from './errors.js';
import type { MissingWeights, ModelFiles } from './runner.js';
import { locationOf, nameOfSource, readSource } from './source.js';
import type { LoadOptions, ModelSource } from './types.js';

type WeightOptions = Pick<LoadOptions, 'weights' | 'signal' | 'onProgress'>;

/** The parts of a path that a model states. A model may come from anyone, so it must stay in its folder. */
function segmentsOf(name: string): string[] {
  const segments = name.split(/[/\\]/).filter((segment) => segment !== '.');
  if (segments.includes('..') || !segments[0] || /[:\0]/.test(name)) {
    throw new OcellusError(
      'INVALID_MODEL',
      `the weight file '${name}' is not inside the model's folder; to use it all the same, pass it in the option 'weights'`,
    );
  }
  return segments;
}

/** The engine has an empty name for the file that is named after a .mnn model. */
function sourceOfWeights(model: ModelSource, stated: string, given: WeightOptions['weights'] = {}): ModelSource {
  const location = locationOf(model);
  const path = location
    ? location.replace(/^([a-z]{2,}:[^?#]*).*/i, (_, url: string) => decodeURI(url))
    : nameOfSource(model);
  const own = `${path.split(/[/\\]/).at(-1) || 'model.mnn'}.weight`;
  const names = Object.keys(given);
  // The model may have been renamed, or may have no name.
  const name = stated || (names.length === 1 ? (names[0] as string) : own);
  if (names.includes(name)) return given[name] as ModelSource;
  const segments = segmentsOf(name);
  if (location) return locationBeside(location, segments);
  throw new OcellusError(
    'LOAD_FAILED',
    `the model needs the weight file '${name}'; pass it in the option 'weights'${names.length ? `, which has only ${quoteAll(names)}` : ''}`,
  );
}

/** Loads a model, and again with its weight files if it turns out to have any. */
export async function loadWithWeights<Loaded extends object>(
  source: ModelSource,
  model: ModelFiles['model'],
  options: WeightOptions,
  attempt: (files: ModelFiles) => Promise<Loaded | MissingWeights>,
): Promise<Loaded> {
  const first = await attempt({ model, weights: [] });
  if (!('missing' in first)) return first;

  // Progress goes on from the model's own bytes. The total is known once that of each file is.
  const parts: { loaded: number; total?: number }[] = first.missing.map(() => ({ loaded: 0 }));
  const sum = (key: 'loaded' | 'total'): number =>
    parts.reduce((all, part) => all + (part[key] ?? NaN), first.model.length);
  const read = async (name: string, i: number): Promise<ModelFiles['weights'][number]> => {
    const onProgress = (progress: (typeof parts)[number]): void => {
      parts[i] = progress;
      options.onProgress?.({ loaded: sum('loaded'), ...(sum('total') && { total: sum('total') }) });
    };
    const file = sourceOfWeights(source, name, options.weights);
    return [name, await readSource(file, { signal: options.signal, onProgress: options.onProgress && onProgress })];
  };
  const weights = await Promise.all(first.missing.map(read));
  options.signal?.throwIfAborted();
  const second = await attempt({ model: first.model, weights });
  if ('missing' in second)
    throw new OcellusError('INVALID_MODEL', `it names further weight files: ${quoteAll(second.missing)}`);
  return second;
}
