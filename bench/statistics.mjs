/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number[]} values */
export function geometricMean(values) {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}

/** @param {string[]} values */
export function unique(values) {
  return [...new Set(values)];
}
