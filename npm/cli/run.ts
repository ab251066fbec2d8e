// `ocellus run`
import { mkdir } from 'node:fs/promises';
import path from 'node:path';

import { softmax, Tensor } from '../bundle.js';
import type { Session } from '../session.js';
import type { Outputs, TensorInfo } from '../types.js';
import { positiveOf, UsageError, type Command } from './arguments.js';
import { readLabels, topClasses, type Class } from './classes.js';
import { readInputs } from './inputs.js';
import { writeNpy } from './npy.js';
import { printable, showProgress, table, typeOf, type Report } from './output.js';

const DEFAULT_TOP = 5;
const SHOWN_VALUES = 8;

interface Output extends Pick<Tensor, 'dtype' | 'shape'> {
  name: string;
  /** Unless it has `top` or went to a `file`. */
  data?: Tensor['data'];
  top?: Class[];
  file?: string;
}

/** The real numbers that a quantised output stands for, as probabilities if those are wanted. */
async function scoresOf(tensor: Tensor, { quantization }: TensorInfo, asProbabilities?: boolean): Promise<Tensor> {
  const real = quantization
    ? new Tensor(
        Float32Array.from(tensor.data as Int8Array, (step) => (step - quantization.zeroPoint) * quantization.scale),
        tensor.shape,
      )
    : tensor;
  // The classes of [1, 1000, 1, 1] are on its last axis that is longer than 1.
  return asProbabilities
    ? softmax(real, {
        axis: Math.max(
          real.shape.findLastIndex((size) => size > 1),
          0,
        ),
      })
    : real;
}

/** Names come from the model, so they are kept inside the folder and apart, on any file system. */
function namer(folder: string): (...parts: string[]) => string {
  const taken = new Set<string>();
  return (...parts) => {
    const stem =
      parts
        .join('.')
        .replace(/[^\p{L}\p{N}.-]+/gu, '_')
        .replace(/^\.+/, '')
        .slice(-60) || 'output';
    let name = stem;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${stem}-${copy}`;
    taken.add(name.toLowerCase());
    return path.join(folder, `${name}.npy`);
  };
}

const digits = (value: number | bigint): string =>
  typeof value === 'number' && !Number.isInteger(value) ? value.toPrecision(4) : String(value);

function textOf(output: Output): string {
  const { name, data, top, file } = output;
  const title = printable(`${name}: ${typeOf(output)}${file ? `, in ${file}` : ''}`);
  if (top)
    return `${title}\n${table(top.map(({ index, label, value }) => [digits(value), String(index), label ?? '']))}`;
  if (!data) return title;
  const first = Array.from(data.subarray(0, SHOWN_VALUES) as ArrayLike<number | bigint>, digits);
  return `${title}\n  ${first.join(' ')}${data.length > SHOWN_VALUES ? ' …' : ''}`;
}

export async function run(session: Session, command: Command): Promise<Report> {
  const { options } = command;
  const labels = options.labels === undefined ? undefined : await readLabels(options.labels);
  const count = positiveOf('top', options.top) ?? (labels && DEFAULT_TOP);
  const { tensors, images, imageOptions } = await readInputs(session, command);
  if (command.inputs.length === 0 && session.inputs.length > 0)
    throw new UsageError('run needs an image or a .npy file');
  const fileFor = options.out === undefined ? undefined : namer(options.out);
  if (options.out !== undefined) await mkdir(options.out, { recursive: true });

  async function describe(outputs: Outputs, prefix: string[]): Promise<Output[]> {
    const lengths = Object.values(outputs).map(({ data }) => data.length);
    if (labels && !lengths.includes(labels.length)) {
      throw new Error(
        `${options.labels} has ${labels.length} labels, but the model gives ${lengths.join(' and ')} values`,
      );
    }
    const described = [];
    for (const info of session.outputs) {
      const stored = outputs[info.name] as Tensor;
      const tensor = count || options.softmax ? await scoresOf(stored, info, options.softmax) : stored;
      const top = count
        ? await topClasses(tensor, count, labels?.length === tensor.data.length ? labels : undefined)
        : undefined;
      const file = fileFor?.(...prefix, info.name);
      if (file) await writeNpy(file, options.softmax ? tensor : stored);
      const { dtype, shape } = options.softmax ? tensor : stored;
      described.push({ name: info.name, dtype, shape, data: (top ?? file) ? undefined : tensor.data, top, file });
    }
    return described;
  }

  const results: { image?: string; outputs: Output[] }[] = [];
  for (const image of images) {
    showProgress(`${results.length + 1} of ${images.length}: ${image}`);
    const { outputs } = await session.runImage(image, { ...imageOptions, inputs: tensors });
    results.push({ image, outputs: await describe(outputs, images.length > 1 ? [path.parse(image).name] : []) });
  }
  if (images.length === 0) results.push({ outputs: await describe(await session.run(tensors), []) });
  const text = results.map(({ image, outputs }) =>
    [...(images.length > 1 ? [printable(image ?? '')] : []), ...outputs.map(textOf)].join('\n'),
  );
  return { data: results, text: text.join('\n\n') };
}
