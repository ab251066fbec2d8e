// Runs the cases of tflite_operators.py.
import { checkRuns } from './runs.mjs';

/** @param {Parameters<typeof checkRuns>[1]} referenceCase */
export const check = (referenceCase) => checkRuns('tflite', referenceCase);
