// Works out from a model how it wants its image.
import { checkOptions, quoteAll, RECORD, SIGNAL, type Rule } from './checks.js';
import { invalidInput } from './errors.js';
import { RULES, settingsFrom } from './image/options.js';
import type { ImageDType, TensorFormat } from './image/types.js';
import type { ImageFeed } from './runner.js';
import type { RunImageOptions, SessionInfo, Targets, TensorInfo } from './types.js';

const FORMATS = new Map<number | undefined, TensorFormat>([
  [1, 'GRAY'],
  [3, 'RGB'],
  [4, 'RGBA'],
]);

const OPTIONS: Record<string, Rule> = {
  ...RULES,
  input: ["an input's name", (value) => typeof value === 'string'],
  inputs: RECORD,
  into: RECORD,
  signal: SIGNAL,
};

const canBeImage = ({ shape }: TensorInfo): boolean => shape.length === 3 || shape.length === 4;

function chooseInput(expected: readonly TensorInfo[], { input, inputs = {} }: RunImageOptions<Targets>): TensorInfo {
  const names = quoteAll(expected.map(({ name }) => name));
  const [chosen, another] = expected.filter((info) =>
    input === undefined ? canBeImage(info) && !Object.hasOwn(inputs, info.name) : info.name === input,
  );
  if (another) invalidInput(`several inputs could be the image (${names}); name one with the option 'input'`);
  if (!chosen)
    invalidInput(
      `the model has no input ${input === undefined ? 'that could be an image' : `'${input}'`}; it has ${names}`,
    );
  if (Object.hasOwn(inputs, chosen.name))
    invalidInput(`the input '${chosen.name}' is the image, so it cannot be in 'inputs' too`);
  if (!canBeImage(chosen) || !['float32', 'uint8', 'int8'].includes(chosen.dtype)) {
    invalidInput(
      `the input '${chosen.name}' is ${chosen.dtype}[${chosen.shape.join(', ')}], but an image is float32, uint8 or int8 with 3 or 4 axes`,
    );
  }
  return chosen;
}

/** Where the sizes do not tell, the format's habit does. */
function layoutOf([first, , last]: readonly number[], format: SessionInfo['format']): 'NCHW' | 'NHWC' {
  return (FORMATS.has(first) === FORMATS.has(last) ? format === 'tflite' : FORMATS.has(last)) ? 'NHWC' : 'NCHW';
}

/** Checks the options of `runImage`. Those that are left out come from the model. */
export function describeImageInput(
  expected: readonly TensorInfo[],
  format: SessionInfo['format'],
  options: RunImageOptions<Targets>,
): Omit<ImageFeed, 'picture'> {
  checkOptions(options, OPTIONS);
  const info = chooseInput(expected, options);
  const what = `the input '${info.name}'`;
  if ((options.dtype ?? info.dtype) !== info.dtype) invalidInput(`${what} is ${info.dtype}, not ${options.dtype}`);
  const sizes = info.shape.slice(-3);
  const layout = options.layout ?? layoutOf(sizes, format);
  const [channels, height, width] = layout === 'NCHW' ? sizes : [sizes[2], sizes[0], sizes[1]];
  if (channels !== -1 && !FORMATS.has(channels))
    invalidInput(`${what} has ${channels} channels as ${layout}, but an image has 1, 3 or 4`);
  const normalizing = (['scale', 'mean', 'std'] as const).find((name) => options[name] !== undefined);
  if (normalizing && info.dtype !== 'float32' && !info.quantization) {
    invalidInput(
      `${what} is ${info.dtype} with no quantisation parameters, so it takes plain pixels; leave out '${normalizing}'`,
    );
  }

  const fixed = (size = -1): number | undefined => (size > 0 ? size : undefined);
  const given = Object.entries(options).filter(
    ([name, value]) => value !== undefined && Object.hasOwn(RULES, name) && name !== 'into',
  );
  const fromModel = {
    width: fixed(width),
    height: fixed(height),
    format: FORMATS.get(channels),
    layout,
    dtype: info.dtype as ImageDType,
  };
  const hasBatchAxis = info.shape.length === 4;
  return {
    input: expected.indexOf(info),
    settings: settingsFrom({ ...fromModel, ...Object.fromEntries(given) }, info.quantization),
    hasBatchAxis,
    oneByOne: !hasBatchAxis || info.shape[0] === 1,
  };
}
