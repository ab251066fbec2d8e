// Writes small .onnx models. The field numbers are those of onnx.proto.
import { PbfWriter } from 'pbf';

export const ELEMENT_TYPES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  uint16: 4,
  int16: 5,
  int32: 6,
  int64: 7,
  bool: 9,
  float16: 10,
};

/** Each field is [number, value]: an integer, a string, bytes, { float } or a list of fields. */
function encode(fields) {
  const writer = new PbfWriter();
  for (const [number, value] of fields) {
    if (typeof value === 'number') writer.writeVarintField(number, value);
    else if (typeof value === 'string') writer.writeStringField(number, value);
    else if ('float' in value) writer.writeFloatField(number, value.float);
    else writer.writeBytesField(number, Array.isArray(value) ? encode(value) : value);
  }
  return writer.finish();
}

const each = (number, values) => values.map((value) => [number, value]);

function valueInfo([name, { shape, dtype = 'float32' }]) {
  const dimensions = each(
    1,
    shape.map((size) => [size < 0 ? [2, 'n'] : [1, size]]),
  );
  return [
    [1, name],
    [
      2,
      [
        [
          1,
          [
            [1, ELEMENT_TYPES[dtype]],
            [2, dimensions],
          ],
        ],
      ],
    ],
  ];
}

function initializer([name, { data, shape, dtype = 'float32', external }]) {
  const entries = Object.entries(external ?? {}).map(([key, value]) => [
    [1, key],
    [2, String(value)],
  ]);
  const contents = external ? [...each(13, entries), [14, 1]] : [[9, new Uint8Array(data.buffer)]];
  return [...each(1, shape), [2, ELEMENT_TYPES[dtype]], [8, name], ...contents];
}

function attribute([name, value]) {
  if (Array.isArray(value)) return [[1, name], ...each(8, value)];
  if (typeof value === 'string')
    return [
      [1, name],
      [4, value],
    ];
  if (typeof value === 'number')
    return [
      [1, name],
      [3, value],
    ];
  return [[1, name], value.nodes ? [6, graph(value)] : [2, value]];
}

function node([type, inputs, output, attributes = {}]) {
  const [name, ...domain] = type.split('.').reverse();
  const outputs = [output].flat();
  return [
    ...each(1, inputs),
    ...each(2, outputs),
    [3, `${name}_${outputs[0]}`],
    [4, name],
    ...each(5, Object.entries(attributes).map(attribute)),
    [7, domain.reverse().join('.')],
  ];
}

function graph({ inputs = {}, constants = {}, nodes, outputs }) {
  return [
    ...each(1, nodes.map(node)),
    ...each(5, Object.entries(constants).map(initializer)),
    ...each(11, Object.entries(inputs).map(valueInfo)),
    ...each(
      12,
      outputs.map((name) => [[1, name]]),
    ),
  ];
}

/** A node is [type, input names, output name or names, attributes]: integers, strings, { float } or subgraphs.
 * A size of -1 is left open. */
export function onnxModel(main) {
  return encode([
    [1, 8],
    [7, graph(main)],
    [8, [[2, main.opset ?? 17]]],
  ]).slice();
}
