/** @import { JobResult } from './types.js' */

/** @param {JobResult} result */
export function heading({ runtime, backend, threads }) {
  if (backend === 'webgpu') return `## ${runtime}, WebGPU`;
  return `## ${runtime}, ${threads} ${threads === 1 ? 'thread' : 'threads'}`;
}

/**
 * A table that is also aligned as plain text.
 * @param {string[]} header
 * @param {string[][]} rows
 * @param {number} textColumns How many columns come before the numbers, which are aligned right.
 */
export function table(header, rows, textColumns) {
  const widths = header.map((title, column) => Math.max(3, title.length, ...rows.map((row) => row[column].length)));
  const pad = (/** @type {string} */ cell, /** @type {number} */ column) =>
    column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  const rule = widths.map((width, column) => '-'.repeat(width - 1) + (column < textColumns ? '-' : ':'));
  return [header, rule, ...rows].map((cells) => `| ${cells.map(pad).join(' | ')} |`).join('\n');
}

/**
 * Nothing, where there are no items.
 * @param {string} title
 * @param {string[]} items
 */
export function list(title, items) {
  return items.length === 0 ? '' : [`${title}:`, ...items.map((item) => `- ${item}`)].join('\n');
}

/** @param {string[]} blocks Empty ones are left out. */
export function paragraphs(blocks) {
  return blocks.filter(Boolean).join('\n\n');
}
