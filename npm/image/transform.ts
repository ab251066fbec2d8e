import { BOOLEAN, checkOptions, oneOf } from '../checks.js';
import { invalidInput } from '../errors.js';
import { isList } from './number-lists.js';
import type { ImageSize } from './types.js';

/** @internal Plain data, which can cross from a worker. */
export interface TransformData {
  readonly matrix: readonly number[];
  readonly tensorSize: ImageSize;
  readonly sourceSize: ImageSize;
}

export type Point = [x: number, y: number];

export interface BoxOptions {
  format: 'xyxy' | 'yxyx' | 'xywh' | 'cxcywh';
  /** Whether coordinates in the tensor run from 0 to 1. Those in the source are always pixels. */
  normalized?: boolean;
}

/** Four numbers for each box: all in one list, or in a list each. */
export type Boxes = ArrayLike<number> | readonly ArrayLike<number>[];

/** Boxes come back in the form in which they came, except that any typed array gives a Float32Array. */
export type MappedBoxes<Given extends Boxes> = Given extends readonly number[]
  ? number[]
  : Given extends readonly ArrayLike<number>[]
    ? number[][]
    : Float32Array;

const BOX_RULES = { format: oneOf('xyxy', 'yxyx', 'xywh', 'cxcywh'), normalized: BOOLEAN };

type Matrix = readonly [number, number, number, number, number, number, number, number, number];
type Box = [number, number, number, number];
type PointMap = (x: number, y: number) => Point;

/** For each format: to 'xyxy', and back. */
const CORNERS: Readonly<Record<BoxOptions['format'], readonly [(box: Box) => Box, (box: Box) => Box]>> = {
  xyxy: [(box) => box, (box) => box],
  yxyx: [([y0, x0, y1, x1]) => [x0, y0, x1, y1], ([x0, y0, x1, y1]) => [y0, x0, y1, x1]],
  xywh: [([x, y, w, h]) => [x, y, x + w, y + h], ([x0, y0, x1, y1]) => [x0, y0, x1 - x0, y1 - y0]],
  cxcywh: [
    ([x, y, w, h]) => [x - w / 2, y - h / 2, x + w / 2, y + h / 2],
    ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0],
  ],
};

/** Adding 0 turns −0 into 0. */
function project([a, b, c, d, e, f, g, h, i]: Matrix, x: number, y: number): Point {
  const depth = g * x + h * y + i;
  return [(a * x + b * y + c) / depth + 0, (d * x + e * y + f) / depth + 0];
}

/** The inverse but for a factor, which `project` divides out. */
function adjugate([a, b, c, d, e, f, g, h, i]: Matrix): Matrix {
  // prettier-ignore
  return [
    e * i - f * h, c * h - b * i, b * f - c * e,
    f * g - d * i, a * i - c * g, c * d - a * f,
    d * h - e * g, b * g - a * h, a * e - b * d,
  ];
}

function numbersOf(list: unknown, fits: (length: number) => boolean, expected: string): number[] {
  if (!isList(list) || !fits(list.length)) invalidInput(expected);
  return Array.from(list, (value) => (typeof value === 'number' ? value : invalidInput(expected)));
}

function pointOf(point: unknown): Point {
  return numbersOf(point, (length) => length === 2, 'a point must be two numbers, [x, y]') as Point;
}

/** The upright box around the four mapped corners. */
function mapCorners([x0, y0, x1, y1]: Box, map: PointMap): Box {
  const corners = [map(x0, y0), map(x1, y0), map(x1, y1), map(x0, y1)];
  const xs = corners.map(([x]) => x);
  const ys = corners.map(([, y]) => y);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function mapBoxes(boxes: Boxes, format: BoxOptions['format'], map: PointMap): number[] | number[][] | Float32Array {
  const [toCorners, fromCorners] = CORNERS[format];
  const mapBox = (box: number[]): Box => fromCorners(mapCorners(toCorners(box as Box), map));
  const expected = 'boxes must have four numbers each, all in one list or in a list each';
  if (Array.isArray(boxes) && isList(boxes[0])) {
    return boxes.map((box) => mapBox(numbersOf(box, (length) => length === 4, expected)));
  }
  const numbers = numbersOf(boxes, (length) => length % 4 === 0, expected);
  const mapped: number[] = [];
  for (let i = 0; i < numbers.length; i += 4) mapped.push(...mapBox(numbers.slice(i, i + 4)));
  return Array.isArray(boxes) ? mapped : Float32Array.from(mapped);
}

/**
 * Maps between a tensor and its source, in continuous pixel coordinates whose origin is the top-left
 * corner. Nothing is clipped: a point in the padding lies outside of the source.
 */
export class Transform {
  /** From source to tensor: 3×3, row-major. */
  readonly matrix: readonly number[];
  readonly tensorSize: ImageSize;
  readonly sourceSize: ImageSize;
  readonly #inverse: Matrix;

  /** @internal */
  constructor({ matrix, tensorSize, sourceSize }: TransformData) {
    this.matrix = Object.freeze([...matrix]);
    this.tensorSize = tensorSize;
    this.sourceSize = sourceSize;
    this.#inverse = adjugate(matrix as Matrix);
  }

  /** @internal */
  get data(): TransformData {
    return { matrix: this.matrix, tensorSize: this.tensorSize, sourceSize: this.sourceSize };
  }

  toSource(point: ArrayLike<number>): Point {
    return project(this.#inverse, ...pointOf(point));
  }

  toTensor(point: ArrayLike<number>): Point {
    return project(this.matrix as Matrix, ...pointOf(point));
  }

  /** A box that is turned or in perspective gives the upright box around it. */
  boxesToSource<Given extends Boxes>(boxes: Given, options: BoxOptions): MappedBoxes<Given> {
    const { width, height } = this.#unitFor(options);
    const map: PointMap = (x, y) => project(this.#inverse, x * width, y * height);
    return mapBoxes(boxes, options.format, map) as MappedBoxes<Given>;
  }

  boxesToTensor<Given extends Boxes>(boxes: Given, options: BoxOptions): MappedBoxes<Given> {
    const { width, height } = this.#unitFor(options);
    const map: PointMap = (x, y) => {
      const [column, row] = project(this.matrix as Matrix, x, y);
      return [column / width, row / height];
    };
    return mapBoxes(boxes, options.format, map) as MappedBoxes<Given>;
  }

  /** Checks the options, and gives the pixels that 1 stands for in the tensor. */
  #unitFor(options?: BoxOptions): ImageSize {
    checkOptions(options ?? {}, BOX_RULES);
    if (!options?.format) invalidInput(`boxes need the option 'format', which is ${BOX_RULES.format[0]}`);
    return options.normalized ? this.tensorSize : { width: 1, height: 1 };
  }
}
