// The command line.
import { parseArgs } from 'node:util';

import { messageOf } from '../errors.js';

export const USAGE = `Usage: ocellus COMMAND MODEL [INPUT...] [options]

MODEL is an .onnx, .tflite or .mnn file, or its URL. An INPUT is an image or a .npy file, as FILE or NAME=FILE.

Commands:
  info       The model's inputs, outputs and metadata, or all that it needs and Ocellus lacks
  run        Runs it: once for each image, if there are several
  bench      Times it, on .npy files or else on made-up values
  profile    Times each of its steps, in the same way

For all:
  --json                 Print JSON
  --backend cpu|webgpu   webgpu needs the package of that name
  --threads N            By default one for each core, up to four
  --outputs A,B          The tensors to return, inner ones included
  --signature KEY        A TFLite signature

For run:
  --top K                The K largest values of each output (with --labels, by default 5)
  --labels FILE          A name for each class, one on each line
  --softmax              Turn the outputs into probabilities first
  --out FOLDER           Write each output there as a .npy file

For run on images, as in runImage:
  --mean R,G,B  --std R,G,B  --scale X  --fit stretch|contain|cover  --format RGB|BGR|GRAY
  --layout NCHW|NHWC  --width N  --height N  --antialias

For bench and profile:
  --shape NAME=1,3,224,224   The shape of an input whose sizes are open; NAME= is needless for a sole input
  --seconds S                How long bench runs (2)
  --trace FILE               Where profile writes a Chrome trace`;

export class UsageError extends Error {}

const [TEXT, FLAG] = [{ type: 'string' }, { type: 'boolean' }] as const;
const COMMON = { json: FLAG, backend: TEXT, threads: TEXT, outputs: TEXT, signature: TEXT };
const IMAGE = {
  mean: TEXT,
  std: TEXT,
  scale: TEXT,
  fit: TEXT,
  format: TEXT,
  layout: TEXT,
  width: TEXT,
  height: TEXT,
  antialias: FLAG,
};
const shape = { type: 'string', multiple: true } as const;
const OPTIONS = {
  info: COMMON,
  run: { ...COMMON, ...IMAGE, top: TEXT, labels: TEXT, softmax: FLAG, out: TEXT },
  bench: { ...COMMON, shape, seconds: TEXT },
  profile: { ...COMMON, shape, trace: TEXT },
};
const ALL = { ...OPTIONS.run, ...OPTIONS.bench, ...OPTIONS.profile, help: { type: 'boolean', short: 'h' } } as const;

export interface Command {
  name: keyof typeof OPTIONS;
  model: string;
  inputs: string[];
  options: ReturnType<typeof parseArgs<{ options: typeof ALL }>>['values'];
}

/** Nothing if help was asked for. */
export function readCommand(args: string[]): Command | undefined {
  let parsed;
  try {
    parsed = parseArgs({ args, options: ALL, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  const [name, model, ...inputs] = parsed.positionals;
  if (parsed.values.help || name === undefined || name === 'help') return undefined;
  if (!Object.hasOwn(OPTIONS, name)) throw new UsageError(`there is no command '${name}'`);
  if (model === undefined) throw new UsageError(`${name} needs a model`);
  if (name === 'info' && inputs.length > 0) throw new UsageError('info takes one model, and no inputs');
  const stray = Object.keys(parsed.values).find((option) => !(option in OPTIONS[name as Command['name']]));
  if (stray) throw new UsageError(`${name} does not take --${stray}`);
  return { name: name as Command['name'], model, inputs, options: parsed.values };
}

export function numbersOf(option: string, text: string): number[] {
  const numbers = text.split(',').map((part) => (part.trim() ? Number(part) : NaN));
  if (!numbers.every(Number.isFinite)) throw new UsageError(`--${option} takes numbers, not '${text}'`);
  return numbers;
}

export function positiveOf(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!(Number(text) > 0 && Number(text) < Infinity))
    throw new UsageError(`--${option} takes a number above 0, not '${text}'`);
  return Number(text);
}
