// Writes .onnx models for tests and benchmarks. The field numbers are those of onnx.proto.
import { PbfWriter } from 'pbf';

/** @typedef {[number, number | string | Uint8Array | { float: number } | Field[]]} Field */
/** @typedef {{ shape: number[], dtype?: keyof typeof ELEMENT_TYPES }} Type A size of -1 is left open. */
/** @typedef {Type & { data?: ArrayBufferView, external?: Record<string, string | number> }} Constant */
/** @typedef {number | string | number[] | { float: number } | Graph} Attribute Plain numbers are integers. */
/** @typedef {[type: string, inputs: string[], outputs: string | string[], attributes?: Record<string, Attribute>]} Node */
/**
 * @typedef {object} Graph
 * @property {Record<string, Type>} [inputs]
 * @property {Record<string, Constant>} [constants]
 * @property {Node[]} nodes
 * @property {(string | [string, Type])[]} outputs
 * @property {number} [opset]
 */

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
  int4: 22,
};

/**
 * @param {Field[]} fields
 * @returns {Uint8Array}
 */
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

/** @type {(number: number, values: Field[1][]) => Field[]} */
const each = (number, values) => values.map((value) => [number, value]);

/** @type {(values: Record<number, Field[1]>) => Field[]} */
const message = (values) => Object.entries(values).map(([number, value]) => [Number(number), value]);

/** @param {[string, Type]} input */
function valueInfo([name, { shape, dtype = 'float32' }]) {
  const sizes = shape.map((size) => message(size < 0 ? { 2: 'n' } : { 1: size }));
  return message({ 1: name, 2: message({ 1: message({ 1: ELEMENT_TYPES[dtype], 2: each(1, sizes) }) }) });
}

/** @param {[string, Constant]} constant */
function initializer([name, { data, shape, dtype = 'float32', external = {} }]) {
  const entries = Object.entries(external).map(([key, value]) => message({ 1: key, 2: String(value) }));
  const contents = data ? message({ 9: new Uint8Array(data.buffer) }) : [...each(13, entries), ...message({ 14: 1 })];
  return [...each(1, shape), ...message({ 2: ELEMENT_TYPES[dtype], 8: name }), ...contents];
}

/**
 * @param {[string, Attribute]} attribute
 * @returns {Field[]}
 */
function attribute([name, value]) {
  if (Array.isArray(value)) return [...message({ 1: name, 20: 7 }), ...each(8, value)];
  if (typeof value === 'string') return message({ 1: name, 4: value, 20: 3 });
  if (typeof value === 'number') return message({ 1: name, 3: value, 20: 2 });
  return message('nodes' in value ? { 1: name, 6: graph(value), 20: 5 } : { 1: name, 2: value, 20: 1 });
}

/** @param {Node} node */
function node([type, inputs, output, attributes = {}]) {
  const [name, ...domain] = type.split('.').reverse();
  const outputs = [output].flat();
  return [
    ...each(1, inputs),
    ...each(2, outputs),
    ...message({ 3: `${name}_${outputs[0]}`, 4: name, 7: domain.reverse().join('.') }),
    ...each(5, Object.entries(attributes).map(attribute)),
  ];
}

/** @param {Graph} graph */
function graph({ inputs = {}, constants = {}, nodes, outputs }) {
  const named = outputs.map((output) => (Array.isArray(output) ? valueInfo(output) : message({ 1: output })));
  return [
    ...each(1, nodes.map(node)),
    ...each(5, Object.entries(constants).map(initializer)),
    ...each(11, Object.entries(inputs).map(valueInfo)),
    ...each(12, named),
  ];
}

/** @param {Graph} main */
export function onnxModel(main) {
  const opsets = [message({ 2: main.opset ?? 17 }), message({ 1: 'com.microsoft', 2: 1 })];
  return encode([...message({ 1: 8, 7: graph(main) }), ...each(8, opsets)]).slice();
}
