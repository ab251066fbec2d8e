// The image suite's results as Markdown.
import { heading, list, paragraphs, table } from '../markdown.mjs';
import { geometricMean, unique } from '../statistics.mjs';

/** @import { FrameResult, ImageResults, JobResult, PathResult } from '../types.js' */

/** @param {JobResult<ImageResults>} result */
export function imageReport(result) {
  const { frames, paths } = result;
  const peers = unique(frames.flatMap((frame) => frame.peers.map(({ name }) => name)));
  return paragraphs([
    heading(result),
    ...peers.flatMap((peer) => comparison(frames, peer)),
    ...unique(paths.map((path) => path.table)).flatMap((title) => pathTable(paths, title)),
    list(
      'FAILED',
      frames.flatMap(({ name, failure }) => (failure ? `${name}: ${failure}` : [])),
    ),
  ]);
}

/**
 * @param {FrameResult[]} frames
 * @param {string} peer
 */
function comparison(frames, peer) {
  const rated = frames.flatMap(({ name, ms, peers }) =>
    peers.filter((timing) => timing.name === peer).map((theirs) => ({ name, ms, theirs, ratio: theirs.ms / ms })),
  );
  const rows = rated.map(({ name, ms, theirs, ratio }) => [
    name,
    ms.toFixed(3),
    theirs.ms.toFixed(3),
    ratio.toFixed(2),
  ]);
  const [lowest] = rated.toSorted((a, b) => a.ratio - b.ratio);
  return [
    `### Against ${peer}`,
    table(['Case', 'Ocellus', peer, 'Ratio'], rows, 1),
    `Geometric mean: **${geometricMean(rated.map(({ ratio }) => ratio)).toFixed(2)}**. ` +
      `Lowest: **${lowest.ratio.toFixed(2)}** (${lowest.name}).`,
  ];
}

/**
 * @param {PathResult[]} paths
 * @param {string} title
 */
function pathTable(paths, title) {
  const cells = paths.filter((path) => path.table === title);
  const columns = unique(cells.map(({ column }) => column));
  const rows = unique(cells.map(({ row }) => row)).map((row) => [
    row,
    ...columns.map((column) => cells.find((cell) => cell.row === row && cell.column === column)?.ns.toFixed(1) ?? ''),
  ]);
  return [`### ${title}, in ns per output pixel`, table(['', ...columns], rows, 1)];
}
