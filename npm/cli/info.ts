// `ocellus info`
import type { Session } from '../session.js';
import type { TensorInfo } from '../types.js';
import { table, typeOf, type Report } from './output.js';

const MAX_SHOWN_CHARACTERS = 100;

function rowOf(tensor: TensorInfo): string[] {
  const { name, quantization } = tensor;
  const steps =
    quantization && `scale ${Number(quantization.scale.toPrecision(7))}, zero point ${quantization.zeroPoint}`;
  return [name, typeOf(tensor), steps ?? ''];
}

const shortened = (text: string): string =>
  text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text;

export function info({ inputs, outputs, info: { format, stateful, metadata, notes } }: Session): Report {
  const sections = {
    Inputs: inputs.map(rowOf),
    Outputs: outputs.map(rowOf),
    Metadata: Object.entries(metadata).map(([key, value]) => [key, shortened(value)]),
    Notes: notes.map((note) => [note]),
  };
  const text = Object.entries(sections).flatMap(([title, rows]) =>
    rows.length > 0 ? [`${title}\n${table(rows)}`] : [],
  );
  return {
    data: { format, stateful, inputs, outputs, metadata, notes },
    text: [`A ${stateful ? 'stateful ' : ''}model in the .${format} format`, ...text].join('\n\n'),
  };
}
