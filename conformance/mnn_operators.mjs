// Runs the cases of mnn_operators.py.
import { checkRuns } from './runs.mjs';

/** @param {Parameters<typeof checkRuns>[1]} referenceCase */
export const check = (referenceCase) => checkRuns('mnn', referenceCase);
