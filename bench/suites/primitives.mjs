// An ONNX operator for each of the engine's primitives, on a small, a large and an awkward shape.
import { list, reals, scalar, tensor, written } from './written.mjs';

/** @import { Attribute } from '../../scripts/onnx-writer.mjs' */
/** @import { Recipe, Tensor } from './written.mjs' */

/** @typedef {Record<string, (shape: number[]) => Recipe>} Cases */

const IMAGES = { small: [1, 16, 8, 8], large: [1, 64, 96, 96], awkward: [2, 7, 37, 53] };
const MATRICES = { small: [4, 32], large: [384, 512], awkward: [333, 77] };

/**
 * One node, whose inputs are the model's and then the constants.
 * @param {string} type
 * @param {Tensor[]} inputs
 * @param {(Tensor | undefined)[]} [constants]
 * @param {Record<string, Attribute>} [attributes]
 * @param {number} [outputCount]
 * @returns {Recipe}
 */
function op(type, inputs, constants = [], attributes = {}, outputCount = 1) {
  const named = (/** @type {string} */ prefix, /** @type {(Tensor | undefined)[]} */ tensors) =>
    Object.fromEntries(tensors.flatMap((each, i) => (each ? [[prefix + i, each]] : [])));
  const names = [...inputs.map((_, i) => `x${i}`), ...constants.map((each, i) => (each ? `c${i}` : ''))];
  const outputs = Array.from({ length: outputCount }, (_, i) => `y${i}`);
  return {
    inputs: named('x', inputs),
    constants: named('c', constants),
    nodes: [[type, names, outputs, attributes]],
    outputs,
  };
}

const positive = (/** @type {number[]} */ shape) => tensor(shape, (random) => 0.1 + 4 * random);
const bytes = (/** @type {number[]} */ shape) => tensor(shape, (random) => random * 256, 'uint8');
const weights = (/** @type {number[]} */ shape) => tensor(shape, (random) => random * 126 - 63, 'int8');
/** @type {(shape: number[], limit: number, dtype?: Tensor['dtype']) => Tensor} */
const below = (shape, limit, dtype = 'int64') => tensor(shape, (random) => random * limit, dtype);
const steps = (/** @type {number} */ scale) => [scalar(scale), scalar(128, 'uint8')];

/** @type {(kernel: number, stride?: number) => Record<string, Attribute>} */
const windowOf = (kernel, stride = 1) => ({
  kernel_shape: [kernel, kernel],
  strides: [stride, stride],
  pads: Array(4).fill((kernel - 1) >> 1),
});

/** @type {(shape: number[], outputs: number, kernel: number, stride?: number, group?: number) => Recipe} */
const conv = (shape, outputs, kernel, stride = 1, group = 1) =>
  op('Conv', [reals(shape)], [reals([outputs, shape[1] / group, kernel, kernel]), reals([outputs])], {
    ...windowOf(kernel, stride),
    group,
  });

/** @type {(shape: number[], kernel: number, group: number) => Recipe} */
const integerConv = (shape, kernel, group) =>
  op(
    'QLinearConv',
    [bytes(shape)],
    [
      ...steps(0.02),
      weights([shape[1], shape[1] / group, kernel, kernel]),
      scalar(0.01),
      scalar(0, 'int8'),
      ...steps(0.2),
    ],
    { ...windowOf(kernel), group },
  );

/** @type {(mode: string, factor: number) => (shape: number[]) => Recipe} */
const resize = (mode, factor) => (shape) =>
  op('Resize', [reals(shape)], [undefined, list([1, 1, factor, factor], 'float32')], { mode });

/** @type {(type: string, gates: number) => (shape: number[]) => Recipe} */
const recurrent =
  (type, gates) =>
  ([length, size]) => {
    const hidden = Math.min(size, 128);
    return op(
      type,
      [reals([length, 1, size])],
      [reals([1, gates * hidden, size], 0.1), reals([1, gates * hidden, hidden], 0.1)],
      { hidden_size: hidden },
    );
  };

/** @type {Cases} */
const ON_IMAGES = {
  'Conv 1x1': (shape) => conv(shape, shape[1], 1),
  'Conv 3x3': (shape) => conv(shape, shape[1], 3),
  'Conv 3x3, stride 2': (shape) => conv(shape, 2 * shape[1], 3, 2),
  'Conv 5x5, to 3 channels': (shape) => conv(shape, 3, 5),
  'Conv 3x3, to 1 channel': (shape) => conv(shape, 1, 3),
  'Conv 7x7, from 3 channels': ([n, c, h, w]) => conv([n, 3, h, w], c, 7, 2),
  'Conv in 4 groups': ([n, c, h, w]) => conv([n, 4 * Math.ceil(c / 4), h, w], 32, 3, 1, 4),
  'Conv, depthwise 3x3': (shape) => conv(shape, shape[1], 3, 1, shape[1]),
  'Conv, depthwise 5x5, stride 2': (shape) => conv(shape, shape[1], 5, 2, shape[1]),
  'Conv, depthwise with a multiplier': (shape) => conv(shape, 2 * shape[1], 3, 1, shape[1]),
  'Conv on one axis': ([n, c, h, w]) => op('Conv', [reals([n, c, h * w])], [reals([c, c, 5])], { dilations: [2] }),
  'Conv on three axes': ([n, c, h, w]) =>
    op('Conv', [reals([n, 4, Math.ceil(c / 4) + 2, h, w])], [reals([8, 4, 3, 3, 3])]),
  ConvTranspose: (shape) => op('ConvTranspose', [reals(shape)], [reals([shape[1], 8, 4, 4])], windowOf(4, 2)),
  'QLinearConv 3x3': (shape) => integerConv(shape, 3, 1),
  'QLinearConv, depthwise': (shape) => integerConv(shape, 3, shape[1]),
  MaxPool: (shape) => op('MaxPool', [reals(shape)], [], windowOf(3, 2)),
  'MaxPool with indices': (shape) => op('MaxPool', [reals(shape)], [], windowOf(2, 2), 2),
  'MaxPool of bytes': (shape) => op('MaxPool', [bytes(shape)], [], windowOf(3, 2)),
  AveragePool: (shape) => op('AveragePool', [reals(shape)], [], windowOf(3)),
  GlobalAveragePool: (shape) => op('GlobalAveragePool', [reals(shape)]),
  'Resize, nearest': resize('nearest', 2),
  'Resize, linear': resize('linear', 2),
  'Resize, cubic': resize('cubic', 0.5),
  GridSample: ([n, c, h, w]) => op('GridSample', [reals([n, c, h, w]), reals([n, h, w, 2])]),
  RoiAlign: (shape) =>
    op(
      'RoiAlign',
      [reals(shape), tensor([16, 4], (random, i) => ((random + ((i >> 1) & 1)) * shape[2]) / 2), below([16], shape[0])],
      [],
      { output_height: 7, output_width: 7, sampling_ratio: 2 },
    ),
  Col2Im: ([n, c, h, w]) => op('Col2Im', [reals([n, 4 * c, (h - 1) * (w - 1)])], [list([h, w]), list([2, 2])]),
  BatchNormalization: (shape) => op('BatchNormalization', [reals(shape)], Array(4).fill(positive([shape[1]]))),
  InstanceNormalization: (shape) => op('InstanceNormalization', [reals(shape)], Array(2).fill(positive([shape[1]]))),
  LRN: (shape) => op('LRN', [reals(shape)], [], { size: 5 }),
  PRelu: (shape) => op('PRelu', [reals(shape)], [reals([shape[1], 1, 1])]),
  'Mul, by channel': (shape) => op('Mul', [reals(shape), reals([shape[1], 1, 1])]),
  'Softmax over channels': (shape) => op('Softmax', [reals(shape)], [], { axis: 1 }),
  'ArgMax over channels': (shape) => op('ArgMax', [reals(shape)], [], { axis: 1 }),
  'Transpose to NHWC': (shape) => op('Transpose', [reals(shape)], [], { perm: [0, 2, 3, 1] }),
  'Transpose of middle axes': (shape) => op('Transpose', [reals(shape)], [], { perm: [0, 2, 1, 3] }),
  DepthToSpace: ([n, c, h, w]) => op('DepthToSpace', [reals([n, 4 * Math.ceil(c / 4), h, w])], [], { blocksize: 2 }),
  'Pad, constant': (shape) => op('Pad', [reals(shape)], [list([0, 0, 1, 2, 0, 0, 2, 1])]),
  'Pad, reflect': (shape) => op('Pad', [reals(shape)], [list([0, 0, 1, 2, 0, 0, 2, 1])], { mode: 'reflect' }),
  'Slice with steps': (shape) =>
    op('Slice', [reals(shape)], [list([0, 1]), list([999, 999]), list([2, 3]), list([2, 2])]),
  Concat: (shape) => op('Concat', [reals(shape), reals(shape)], [], { axis: 1 }),
  Split: (shape) => op('Split', [reals(shape)], [list([2, shape[3] - 2])], { axis: 3 }, 2),
};

const UNARY = ['Relu', 'Sigmoid', 'Tanh', 'Exp', 'Erf', 'Gelu', 'HardSwish', 'Softplus', 'Elu', 'Sin', 'Tan', 'Floor'];

/** @type {(types: string[], recipe: (type: string, shape: number[]) => Recipe, suffix?: string) => Cases} */
const forEach = (types, recipe, suffix = '') =>
  Object.fromEntries(types.map((type) => [type + suffix, (shape) => recipe(type, shape)]));

/** @type {Cases} */
const ON_MATRICES = {
  ...forEach(UNARY, (type, shape) => op(type, [reals(shape)])),
  ...forEach(['Log', 'Sqrt'], (type, shape) => op(type, [positive(shape)])),
  ...forEach(['Add', 'Div', 'Pow', 'Max', 'Less'], (type, shape) => op(type, [positive(shape), positive([shape[1]])])),
  ...forEach(['Softmax', 'LogSoftmax'], (type, shape) => op(type, [reals(shape)])),
  ...forEach(
    ['ReduceSum', 'ReduceMax', 'ReduceL2'],
    (type, shape) => op(type, [reals(shape)], [list([1])]),
    ' of rows',
  ),
  ...forEach(['ReduceMean', 'ReduceMin'], (type, shape) => op(type, [reals(shape)], [list([0])]), ' of columns'),
  'Add of int64': (shape) => op('Add', [below(shape, 999), below(shape, 99)]),
  Where: (shape) => op('Where', [below(shape, 2, 'bool'), reals(shape), positive(shape)]),
  Cast: (shape) => op('Cast', [reals(shape, 99)], [], { to: 6 }),
  ArgMax: (shape) => op('ArgMax', [reals(shape)], [], { axis: 1 }),
  TopK: (shape) => op('TopK', [reals(shape)], [list([10])], {}, 2),
  CumSum: (shape) => op('CumSum', [reals(shape)], [scalar(1, 'int64')]),
  LayerNormalization: (shape) => op('LayerNormalization', [reals(shape)], Array(2).fill(reals([shape[1]]))),
  MatMul: ([m, k]) => op('MatMul', [reals([m, k])], [reals([k, k])]),
  'MatMul of one row': ([m, k]) => op('MatMul', [reals([1, k])], [reals([k, m])]),
  'MatMul of two inputs': ([m, k]) => op('MatMul', [reals([m, k]), reals([k, m])]),
  'MatMul, batched': ([m, k]) => op('MatMul', [reals([k, 9, 16]), reals([k, 16, Math.ceil(m / 8)])]),
  'MatMul of int32': ([m, k]) => op('MatMul', [below([m, k], 9, 'int32'), below([k, 24], 9, 'int32')]),
  MatMulInteger: ([m, k]) => op('MatMulInteger', [bytes([m, k])], [weights([k, k]), scalar(128, 'uint8')]),
  MatMulNBits: ([m, k]) => {
    const blocks = Math.ceil(k / 32);
    return op('com.microsoft.MatMulNBits', [reals([1, k])], [bytes([m, blocks, 16]), positive([m * blocks])], {
      K: k,
      N: m,
      bits: 4,
      block_size: 32,
    });
  },
  Attention: ([m, k]) =>
    op('com.microsoft.MultiHeadAttention', Array(3).fill(reals([1, m, 4 * Math.ceil(k / 8)])), [], { num_heads: 4 }),
  LSTM: recurrent('LSTM', 4),
  GRU: recurrent('GRU', 3),
  QuantizeLinear: (shape) => op('QuantizeLinear', [reals(shape)], steps(0.01)),
  DequantizeLinear: (shape) => op('DequantizeLinear', [bytes(shape)], steps(0.01)),
  DynamicQuantizeLinear: (shape) => op('DynamicQuantizeLinear', [reals(shape)], [], {}, 3),
  QLinearSigmoid: (shape) => op('com.microsoft.QLinearSigmoid', [bytes(shape)], [...steps(0.05), ...steps(0.01)]),
  QLinearAdd: (shape) =>
    op('com.microsoft.QLinearAdd', [bytes(shape)], [...steps(0.05), bytes(shape), ...steps(0.03), ...steps(0.07)]),
  Transpose: (shape) => op('Transpose', [reals(shape)]),
  Expand: ([m, k]) => op('Expand', [reals([m, 1])], [list([m, k])]),
  Tile: (shape) => op('Tile', [reals(shape)], [list([2, 2])]),
  Trilu: (shape) => op('Trilu', [reals(shape)]),
  OneHot: ([m, k]) => op('OneHot', [below([m], k)], [scalar(k, 'int64'), list([0, 1], 'float32')]),
  Range: ([m, k]) => op('Range', [scalar(0), scalar(m * k), scalar(1)]),
  'Gather of rows': ([m, k]) => op('Gather', [reals([m, k]), below([m], m)]),
  'Gather of columns': ([m, k]) => op('Gather', [reals([m, k]), below([k], k)], [], { axis: 1 }),
  GatherElements: (shape) => op('GatherElements', [reals(shape), below(shape, shape[1])], [], { axis: 1 }),
  GatherND: ([m, k]) => op('GatherND', [reals([m, k]), below([m * 8, 2], Math.min(m, k))]),
  ScatterElements: (shape) =>
    op('ScatterElements', [reals(shape), below(shape, shape[1]), positive(shape)], [], { axis: 1, reduction: 'add' }),
  ScatterND: ([m, k]) =>
    op('ScatterND', [reals([m, k]), tensor([m >> 1, 1], (_, i) => 2 * i, 'int64'), reals([m >> 1, k])]),
  NonZero: (shape) => op('NonZero', [below(shape, 2, 'bool')]),
  Unique: ([m, k]) => op('Unique', [below([m * k], 999)]),
  NonMaxSuppression: ([m]) =>
    op('NonMaxSuppression', [positive([1, 8 * m, 4]), positive([1, 2, 8 * m])], [list([100]), list([0.5], 'float32')], {
      center_point_box: 1,
    }),
  DFT: ([m, k]) => op('DFT', [reals([m, k, 1])]),
  Det: ([m]) => op('Det', [reals([m, 4, 4])]),
};

/** @type {(cases: Cases, shapes: Record<string, number[]>) => import('../types.js').Network[]} */
const onShapes = (cases, shapes) =>
  Object.entries(cases).flatMap(([name, recipe]) =>
    Object.entries(shapes).map(([size, shape]) => written(size, `${name}, ${size}`, () => recipe(shape))),
  );

/** A result of bytes may be one step off. */
export const PRIMITIVES = [...onShapes(ON_IMAGES, IMAGES), ...onShapes(ON_MATRICES, MATRICES)].map((network) =>
  network.name.startsWith('QLinear') ? { ...network, tolerance: 0.01 } : network,
);
