import { BOOLEAN, checkOptions, oneOf } from '../checks.js';
import { invalidInput } from '../errors.js';

/** Along one axis, `source` pixels became `resized` pixels, which start at `offset` among the `tensor` pixels. */
export interface AxisPlacement {
  readonly source: number;
  readonly resized: number;
  readonly offset: number;
  readonly tensor: number;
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

/** A coordinate × gain + shift. A length takes only the gain. */
type AxisMap = readonly [gain: number, shift: number];
type Direction = (axis: AxisPlacement, unit: number) => AxisMap;

const TO_SOURCE: Direction = ({ source, resized, offset }, unit) => [
  (unit * source) / resized,
  (-offset * source) / resized,
];
const TO_TENSOR: Direction = ({ source, resized, offset }, unit) => [resized / source / unit, offset / unit];

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);

/** The maps repeat along the list. */
function mapNumbers(list: unknown, maps: AxisMap[], fits: (length: number) => boolean, expected: string): number[] {
  if (!isList(list) || !fits(list.length)) invalidInput(expected);
  return Array.from(list, (value, i) => {
    if (typeof value !== 'number') invalidInput(expected);
    const [gain, shift] = maps[i % maps.length] as AxisMap;
    return value * gain + shift;
  });
}

/**
 * Maps between a tensor and its source, in continuous pixel coordinates whose origin is the top-left
 * corner. Nothing is clipped: a point in the padding lies outside of the source.
 */
export class Transform {
  readonly #x: AxisPlacement;
  readonly #y: AxisPlacement;

  /** @internal */
  constructor(x: AxisPlacement, y: AxisPlacement) {
    this.#x = x;
    this.#y = y;
  }

  toSource(point: ArrayLike<number>): Point {
    return this.#mapPoint(TO_SOURCE, point);
  }

  toTensor(point: ArrayLike<number>): Point {
    return this.#mapPoint(TO_TENSOR, point);
  }

  boxesToSource<Given extends Boxes>(boxes: Given, options: BoxOptions): MappedBoxes<Given> {
    return this.#mapBoxes(TO_SOURCE, boxes, options) as MappedBoxes<Given>;
  }

  boxesToTensor<Given extends Boxes>(boxes: Given, options: BoxOptions): MappedBoxes<Given> {
    return this.#mapBoxes(TO_TENSOR, boxes, options) as MappedBoxes<Given>;
  }

  #mapPoint(direction: Direction, point: ArrayLike<number>): Point {
    const maps = [direction(this.#x, 1), direction(this.#y, 1)];
    return mapNumbers(point, maps, (length) => length === 2, 'a point must be two numbers, [x, y]') as Point;
  }

  #mapBoxes(direction: Direction, boxes: Boxes, options?: BoxOptions): number[] | number[][] | Float32Array {
    checkOptions(options ?? {}, BOX_RULES);
    if (!options?.format) invalidInput(`boxes need the option 'format', which is ${BOX_RULES.format[0]}`);
    const { format, normalized } = options;
    const axes = format === 'yxyx' ? [this.#y, this.#x] : [this.#x, this.#y];
    const point = axes.map((axis) => direction(axis, normalized ? axis.tensor : 1));
    const maps = [...point, ...(format.endsWith('wh') ? point.map(([gain]): AxisMap => [gain, 0]) : point)];

    const expected = 'boxes must have four numbers each, all in one list or in a list each';
    if (Array.isArray(boxes) && isList(boxes[0])) {
      return boxes.map((box) => mapNumbers(box, maps, (length) => length === 4, expected));
    }
    const mapped = mapNumbers(boxes, maps, (length) => length % 4 === 0, expected);
    return Array.isArray(boxes) ? mapped : Float32Array.from(mapped);
  }
}
