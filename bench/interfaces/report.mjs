import { heading, paragraphs, table } from '../markdown.mjs';

/** @param {import('../types.js').JobResult<import('../types.js').InterfaceResults>} result */
export function interfaceReport(result) {
  const rows = result.calls
    .toSorted((a, b) => a.way.localeCompare(b.way))
    .map(({ way, name, plainMs, ms }) => [
      way,
      name,
      ...[plainMs, ms - plainMs].map((time) => time.toFixed(3)),
      `${(100 * (ms / plainMs - 1)).toFixed(1)}%`,
    ]);
  return paragraphs([heading(result), table(['Way', 'Network', 'Without', 'Added', 'Share'], rows, 2)]);
}
