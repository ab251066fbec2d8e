// Checks a model over one or more runs, and that a suite has a case for every operator of its format.
import { load } from 'ocellus';
import { supportedOperators } from 'ocellus/inspect';

import { compare } from './cases.mjs';

/** @import { Session, Tensor } from 'ocellus' */
/** @import { Stored } from './cases.mjs' */

/**
 * @typedef {object} Run
 * @property {Record<string, Tensor>} inputs
 * @property {Record<string, Stored>} expected
 * @property {Record<string, number>} tolerances
 * @property {boolean} [sorted] The numbers are random, so only their quantiles can agree.
 */

/**
 * @param {Session} session
 * @param {Run} run
 */
async function checkRun(session, { inputs, expected, tolerances, sorted }) {
  const outputs = await session.run(inputs);
  const differences = Object.entries(expected).map(([name, result]) => {
    const { dtype, shape, data } = outputs[name];
    if (dtype !== result.dtype) throw new Error(`${name} is ${dtype}, not ${result.dtype}`);
    if (!sorted) return compare(outputs[name], result, tolerances[name]);
    return compareDistributions({ shape, data: data.toSorted() }, result, tolerances[name]);
  });
  return Math.max(0, ...differences);
}

/**
 * Kolmogorov and Smirnov's statistic.
 * @param {{ data: ArrayLike<number | bigint>, shape: readonly number[] }} actual Sorted, as the expected numbers are.
 * @param {Stored} expected
 * @param {number} tolerance
 */
function compareDistributions(actual, expected, tolerance) {
  compare(actual, expected, Infinity);
  const count = expected.data.length;
  let largest = 0;
  for (let i = 0, j = 0; i < count && j < count;) {
    const next = Math.min(Number(actual.data[i]), Number(expected.data[j]));
    while (i < count && actual.data[i] <= next) i++;
    while (j < count && expected.data[j] <= next) j++;
    largest = Math.max(largest, Math.abs(i - j) / count);
  }
  if (largest > tolerance) throw new Error(`the distributions differ by ${largest}`);
  return largest;
}

/**
 * @param {'tflite' | 'mnn'} format
 * @param {{ covered: string[] } | { model: Stored<Uint8Array>, weights?: Stored<Uint8Array>, runs: Run[] }} referenceCase
 */
export async function checkRuns(format, referenceCase) {
  if ('covered' in referenceCase) {
    const missing = (await supportedOperators())[format].filter((name) => !referenceCase.covered.includes(name));
    if (missing.length > 0) throw new Error(`there is none for ${missing.join(', ')}`);
    return 0;
  }
  const { model, weights, runs } = referenceCase;
  const session = await load(model.data, weights ? { weights: { 'model.mnn.weight': weights.data } } : {});
  try {
    let largest = 0;
    for (const run of runs) largest = Math.max(largest, await checkRun(session, run));
    if (session.info.stateful) {
      await session.reset();
      await checkRun(session, runs[0]);
    }
    return largest;
  } finally {
    await session.dispose();
  }
}
