// Gives the files on the command line to the model's inputs.
import { quoteAll } from '../checks.js';
import type { Session } from '../session.js';
import type { TensorLike } from '../tensor.js';
import type { RunImageOptions, TensorInfo } from '../types.js';
import { numbersOf, positiveOf, UsageError, type Command } from './arguments.js';
import { readNpy } from './npy.js';

export interface Given {
  tensors: Record<string, TensorLike>;
  /** The model runs once for each. */
  images: string[];
  imageOptions: RunImageOptions;
}

/** Splits NAME=REST, where NAME is that of an input. Either may hold an equals sign. */
export function splitName(text: string, inputs: readonly TensorInfo[]): [TensorInfo | undefined, string] {
  const input = inputs
    .filter(({ name }) => text.startsWith(`${name}=`))
    .sort((a, b) => b.name.length - a.name.length)[0];
  return [input, input ? text.slice(input.name.length + 1) : text];
}

function imageOptionsOf({
  mean,
  std,
  scale,
  width,
  height,
  fit,
  format,
  layout,
  antialias,
}: Command['options']): RunImageOptions {
  const levels = (option: string, text?: string): number | number[] | undefined => {
    const numbers = text === undefined ? undefined : numbersOf(option, text);
    return numbers?.length === 1 ? numbers[0] : numbers;
  };
  return {
    ...({ fit, format, layout, antialias } as RunImageOptions),
    mean: levels('mean', mean),
    std: levels('std', std),
    scale: positiveOf('scale', scale),
    width: positiveOf('width', width),
    height: positiveOf('height', height),
  };
}

export async function readInputs(session: Session, { inputs, options }: Command): Promise<Given> {
  const names = quoteAll(session.inputs.map(({ name }) => name));
  const tensors = new Map<string, TensorLike>();
  const images: string[] = [];
  const imageOptions = imageOptionsOf(options);
  for (const text of inputs) {
    const [named, file] = splitName(text, session.inputs);
    if (!/\.npy$/i.test(file)) {
      if (named && (imageOptions.input ?? named.name) !== named.name)
        throw new UsageError('only one input can be an image; give the others as .npy files');
      imageOptions.input ??= named?.name;
      images.push(file);
      continue;
    }
    const input = named ?? (session.inputs.length === 1 ? session.inputs[0] : undefined);
    if (!input) throw new UsageError(`give ${file} as NAME=FILE, where NAME is one of ${names}`);
    if (tensors.has(input.name)) throw new UsageError(`the input '${input.name}' is given twice`);
    tensors.set(input.name, await readNpy(file, input));
  }
  return { tensors: Object.fromEntries(tensors), images, imageOptions };
}
