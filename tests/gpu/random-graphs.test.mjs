// Seeded random graphs give the same results on the unoptimised reference, the optimised CPU and WebGPU.
import { expect, test } from '@jest/globals';
import { compareBackends } from 'ocellus/inspect';

import { onnxModel } from '../../scripts/onnx-writer.mjs';
import { list } from '../support/gpu-operators.mjs';
import { gpu } from '../support/gpu.mjs';
import { randomTensor } from '../support/models.mjs';

const GRAPHS = 40;
const NODES = 9;

/** All values have four axes. */
class Grower {
  nodes = [];
  constants = {};

  constructor(seed) {
    this.numbers = randomTensor([2000], 7919 * seed + 1).data.values();
  }

  below = (limit) => Math.floor(((this.numbers.next().value + 1) / 2.0001) * limit);
  pick = (choices) => choices[this.below(choices.length)];
  weights = (shape) => this.constant(randomTensor(shape, this.below(1000), 0.5));

  constant(tensor) {
    const name = `c${Object.keys(this.constants).length}`;
    this.constants[name] = tensor;
    return { name };
  }

  add(type, inputs, shape, attributes) {
    const name = `v${this.nodes.length}`;
    this.nodes.push([type, inputs.map((input) => input.name), name, attributes]);
    return { name, shape };
  }

  next(x, earlier) {
    const { shape } = x;
    const axis = this.pick([0, 1, 1, 2, 3]);
    const [channels, size] = [shape[1], shape[axis]];
    const like = (free) =>
      earlier.find((other) => other !== x && `${other.shape.with(free, shape[free])}` === `${shape}`) ?? x;
    const twin = earlier.find((other) => other !== x && `${other.shape}` === `${shape}`) ?? x;
    const lists = (...all) => all.map((values) => this.constant(list(...values)));
    const forAny = [
      () => this.add(this.pick(['Relu', 'Tanh', 'Sigmoid', 'Abs', 'Neg', 'HardSwish', 'LeakyRelu', 'Erf']), [x], shape),
      () => this.add(this.pick(['Add', 'Sub', 'Mul', 'Max', 'Min']), [x, twin], shape),
      () => this.add(this.pick(['Add', 'Mul']), [x, this.weights([1, 1, 1, 1].with(axis, size))], shape),
      () => this.add('Where', [this.add(this.pick(['Less', 'Equal']), [x, twin]), this.weights([1]), x], shape),
      () => this.add('Where', [this.add('IsNaN', [x]), this.weights([1]), x], shape),
      () => this.add('Concat', [x, like(axis)], shape.with(axis, size + like(axis).shape[axis]), { axis }),
      (start = this.below(size)) =>
        this.add('Slice', [x, ...lists([start], [size], [axis])], shape.with(axis, size - start)),
      () =>
        this.add(
          'Pad',
          [
            x,
            ...lists(
              Array(8)
                .fill(0)
                .with(axis, 1)
                .with(axis + 4, 1),
            ),
          ],
          shape.with(axis, size + 2),
        ),
      (
        perm = this.pick([
          [0, 3, 1, 2],
          [0, 2, 3, 1],
          [1, 0, 3, 2],
        ]),
      ) =>
        this.add(
          'Transpose',
          [x],
          perm.map((i) => shape[i]),
          { perm },
        ),
      () => this.add('ReduceSum', [x, ...lists([axis])], shape.with(axis, 1)),
      () => this.add('Softmax', [x], shape, { axis }),
      (width = 1 + this.below(9)) => this.add('MatMul', [x, this.weights([shape[3], width])], shape.with(3, width)),
    ];
    const convolve = (kernel = this.pick([1, 3]), group = this.pick([1, 1, channels])) => {
      const outputs = group > 1 ? channels : this.pick([3, 8, 16]);
      const operands = [x, this.weights([outputs, channels / group, kernel, kernel]), this.weights([outputs])];
      const stride = this.pick([1, 1, 2]);
      const result = [shape[0], outputs, ...shape.slice(2).map((side) => Math.ceil(side / stride))];
      return this.add('Conv', operands, result, { group, strides: [stride, stride], pads: Array(4).fill(kernel >> 1) });
    };
    const forPictures = [
      convolve,
      convolve,
      () => this.add(this.pick(['MaxPool', 'AveragePool']), [x], shape, { kernel_shape: [3, 3], pads: [1, 1, 1, 1] }),
      () =>
        this.add('ConvTranspose', [x, this.weights([channels, 4, 2, 2])], [shape[0], 4, 2 * shape[2], 2 * shape[3]], {
          strides: [2, 2],
        }),
      (sizes = [...shape.slice(0, 2), 5, 12]) =>
        this.add('Resize', [x, { name: '' }, { name: '' }, ...lists(sizes)], sizes, {
          mode: this.pick(['nearest', 'linear']),
        }),
      () =>
        this.add('LayerNormalization', [x, this.weights([shape[3]]), this.weights([shape[3]])], shape, {
          epsilon: { float: 0.1 },
        }),
      () => this.add('ReduceMax', [x], shape.with(2, 1), { axes: [2] }),
      () => this.add('GlobalAveragePool', [x], [...shape.slice(0, 2), 1, 1]),
    ];
    return this.pick(shape.slice(1).includes(0) ? forAny : [...forAny, ...forPictures])();
  }
}

function randomCase(seed, kind) {
  const grower = new Grower(seed);
  const shape = [1 + grower.below(2), grower.pick([1, 3, 8, 16]), 1 + grower.below(12), 1 + grower.below(12)];
  if (kind === 'empty tensors') shape[grower.below(4)] = 0;
  const x = randomTensor(shape, seed);
  for (let i = 0; i < 3 && kind === 'NaN and infinities'; i++)
    x.data[grower.below(x.data.length)] = grower.pick([NaN, Infinity, -Infinity]);
  const values = [{ name: 'x', shape }];
  while (values.length <= NODES)
    values.push(grower.next(grower.below(3) ? values.at(-1) : grower.pick(values), values));
  const outputs = [...new Set([values.at(-1), grower.pick(values.slice(1))])].map(({ name }) => name);
  return [onnxModel({ inputs: { x }, constants: grower.constants, nodes: grower.nodes, outputs }), { x }];
}

test.each(['ordinary numbers', 'NaN and infinities', 'empty tensors'])(
  'on %s',
  async (kind) => {
    const differences = [];
    for (let seed = 0; seed < GRAPHS; seed++) {
      for (const reference of ['unoptimized', false]) {
        const difference = await compareBackends(...randomCase(seed, kind), { gpu, reference, tolerance: 1e-4 });
        if (difference) differences.push({ seed, reference, ...difference });
      }
    }
    expect(differences).toEqual([]);
  },
  120_000,
);
