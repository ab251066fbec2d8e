// Options that are lists of numbers: matrices and regions.
import { isRecord, type Rule } from '../checks.js';
import type { Region } from './types.js';

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value);

/** A copy of a list, or a list of one for anything else. */
export const listOf = (value: unknown): unknown[] => (isList(value) ? Array.from(value) : [value]);

export const hasFiniteNumbers = (value: unknown, count: number): boolean =>
  isList(value) && value.length === count && listOf(value).every(Number.isFinite);

export const MATRIX: Rule = ['nine finite numbers, row by row', (value) => hasFiniteNumbers(value, 9)];

/** Other properties, such as a detection's score, may stay on a rectangle. */
function isRegion(region: unknown): boolean {
  if (!isRecord(region)) {
    return Array.isArray(region) && region.length === 4 && listOf(region).every((point) => hasFiniteNumbers(point, 2));
  }
  const { x, y, width, height, angle = 0 } = region;
  return hasFiniteNumbers([x, y, width, height, angle], 5) && (width as number) > 0 && (height as number) > 0;
}

export const REGIONS: Rule = [
  'an array of regions, each { x, y, width, height, angle? } with sides above 0, or four points [x, y]',
  (value) => Array.isArray(value) && listOf(value).every(isRegion),
];

/** As bindings/image.cpp reads it. */
export function numbersOfRegion(region: Region): number[] {
  if ('width' in region) return [region.x, region.y, region.width, region.height, region.angle ?? 0];
  return region.flatMap((point) => Array.from(point));
}
