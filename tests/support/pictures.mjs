// Models and options that show what `runImage` makes of a picture.
import { onnxModel } from '../../scripts/onnx-writer.mjs';

/** Gives its input back, as floats, after a trip through one elementwise node. */
export const mirrorModel = (dtype = 'float32', shape = [-1, -1, -1, -1]) =>
  onnxModel({
    inputs: { x: { shape, dtype } },
    constants: { far: { data: Float32Array.of(-1e6), shape: [] } },
    nodes: [
      ['Cast', ['x'], 'a', { to: 1 }],
      ['Max', ['a', 'far'], 'y'],
    ],
    outputs: ['y'],
  });

const SMALL = { width: 13, height: 11 };
const REGIONS = [
  { x: 2, y: 1, width: 19.5, height: 11 },
  { x: -3, y: 4, width: 14, height: 15, angle: 20 },
  [
    [5, 1],
    [30, 3],
    [27, 20],
    [2, 17],
  ],
];
const SAMPLINGS = ['nearest', 'bilinear', 'bicubic'].flatMap((filter) => [{ filter }, { filter, antialias: true }]);

/** For a source of about 30 by 20 pixels. */
export const GEOMETRIES = [
  {},
  ...SAMPLINGS.flatMap((sampling) => [
    { ...sampling, ...SMALL },
    { ...sampling, width: 47, height: 5 },
    { ...sampling, width: 40, height: 45, fit: 'contain', pad: 114, rotate: 90 },
    { ...sampling, ...SMALL, fit: 'cover', rotate: 270, mirror: true },
  ]),
  { ...SMALL, fit: 'contain', align: 'start', pad: 7 },
  { maxSide: 18, multipleOf: 4, mirror: true },
  { rotate: 180 },
  ...['nearest', 'bilinear', 'bicubic'].flatMap((filter) => [
    { filter, ...SMALL, regions: REGIONS, pad: 60 },
    { filter, ...SMALL, regions: REGIONS, fit: 'contain', rotate: 90, mirror: true },
    { filter, width: 140, height: 6, matrix: [4.5, 0.3, -2, -0.1, 1 / 3, 1, 0, 0, 1], pad: 200 },
    { filter, ...SMALL, matrix: [1, 0, -3, 0, 1, 2, 0, 0, 1] },
    // The horizon crosses the tensor.
    { filter, ...SMALL, matrix: [1, 0, 0, 0, 1, 0, 0.13, 0.01, 1] },
  ]),
];
