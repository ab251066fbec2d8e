// Start-up times and memory as Markdown.
import { heading, paragraphs, table } from '../markdown.mjs';
import { geometricMean } from '../statistics.mjs';

/** @import { JobResult, StartResults } from '../types.js' */

/** @param {JobResult<StartResults>} result */
export function startReport(result) {
  const rows = result.networks.map(({ name, group, starts }) => {
    const peers = [starts['LiteRT.js'], starts['onnxruntime-web']].flatMap((start) => start ?? []);
    const least = (/** @type {'ms' | 'bytes'} */ key) => Math.min(...peers.map((start) => start[key]));
    const times = [starts.Ocellus?.ms ?? NaN, starts['Ocellus in a worker']?.ms ?? NaN];
    const megabytes = [starts.Ocellus?.bytes ?? NaN, least('bytes')].map((bytes) => bytes / 1e6);
    return { name, group, times: [...times, least('ms')], ratios: times.map((ms) => least('ms') / ms), megabytes };
  });
  const cells = rows.map(({ name, times, ratios, megabytes }) => [
    name,
    ...times.map((ms) => ms.toFixed(0)),
    ...[...ratios, ...megabytes].map((number) => number.toFixed(1)),
  ]);
  const header = ['Network', 'Ocellus', 'In a worker', 'Peer', 'Ratio', 'In a worker', 'Ocellus, MB', 'Peer, MB'];
  const rated = rows.filter(({ group }) => group !== 'Scale');
  const summary = (/** @type {number} */ column) => {
    const ratios = rated.map((row) => row.ratios[column]);
    return `**${geometricMean(ratios).toFixed(2)}** (lowest ${Math.min(...ratios).toFixed(2)})`;
  };
  return paragraphs([
    heading(result),
    table(header, cells, 1),
    rated.length > 0 ? `Geometric mean: ${summary(0)}; in a worker ${summary(1)}.` : '',
  ]);
}
