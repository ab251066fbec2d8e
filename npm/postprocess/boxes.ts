import { checkOptions, oneOf, POSITIVE_INTEGER, type Rule } from '../checks.js';
import { invalidInput } from '../errors.js';
import type { Numbers } from './types.js';
import { valuesOf, withArrays } from './workspace.js';

export interface SuppressionOptions {
  format: 'xyxy' | 'yxyx' | 'xywh' | 'cxcywh';
  /** A box goes if its intersection over union with a better one is above this. Default 0.5. */
  iouThreshold?: number;
  /** A box needs a score above this. By default any will do. */
  scoreThreshold?: number;
  maxBoxes?: number;
  /** One number for each box. Boxes of different classes never suppress each other. */
  classes?: Numbers;
}

/** As postprocess::BoxFormat numbers them. */
const FORMATS = { xyxy: 0, yxyx: 0, xywh: 1, cxcywh: 2 };

const RULES: Record<keyof SuppressionOptions, Rule> = {
  format: /* @__PURE__ */ oneOf(...Object.keys(FORMATS)),
  iouThreshold: ['a number from 0 to 1', (value) => typeof value === 'number' && value >= 0 && value <= 1],
  scoreThreshold: ['a finite number', Number.isFinite],
  maxBoxes: POSITIVE_INTEGER,
  classes: ['a tensor or a list of numbers', (value) => typeof value === 'object'],
};

/**
 * Greedy non-maximum suppression. Each box is four numbers, all in one list or in a list each.
 * Gives the positions of the boxes to keep, best first.
 */
export async function nonMaxSuppression(
  boxes: Numbers | readonly (readonly number[])[],
  scores: Numbers,
  options: SuppressionOptions,
): Promise<number[]> {
  checkOptions(options ?? {}, RULES);
  if (!options?.format) invalidInput(`boxes need the option 'format', which is ${RULES.format[0]}`);
  const { format, iouThreshold = 0.5, scoreThreshold = -Infinity, maxBoxes = Infinity, classes } = options;
  const corners = valuesOf(Array.isArray(boxes) ? (boxes.flat() as number[]) : (boxes as Numbers), 'the boxes');
  const ranks = valuesOf(scores, 'the scores').data;
  const count = ranks.length;
  if (corners.data.length !== 4 * count || (corners.shape.length > 1 && corners.shape.at(-1) !== 4)) {
    invalidInput(`${count} scores need boxes of shape [${count}, 4], not [${corners.shape.join(', ')}]`);
  }
  const labels = classes ? [valuesOf(classes, 'the classes').data] : [];
  if (labels.some(({ length }) => length !== count)) invalidInput(`${count} scores need as many classes`);
  const job = { format: FORMATS[format], count, iouThreshold, scoreThreshold, maxBoxes: Math.min(maxBoxes, count) };
  return withArrays([corners.data, ranks, ...labels], (space, boxes, scores, classes = 0) =>
    space.call((native) => native.suppress({ ...job, boxes, scores, classes })),
  );
}
