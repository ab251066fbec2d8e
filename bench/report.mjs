// Results as Markdown.
import { heading, list, paragraphs, table } from './markdown.mjs';
import { geometricMean, sum, unique } from './statistics.mjs';

/** @import { JobResult, NetworkResult, NetworkResults, Timing } from './types.js' */

/**
 * The faster peer's time over that of our slowest format, so above 1 means that Ocellus is faster. There is none
 * where no peer was timed.
 * @param {NetworkResult} network
 */
export function ratioOf({ ours, peers }) {
  const times = (/** @type {Timing[]} */ timings) => timings.flatMap(({ ms }) => ms ?? []);
  const ratio = Math.min(...times(peers)) / Math.max(...times(ours));
  return Number.isFinite(ratio) ? ratio : undefined;
}

/** @param {JobResult<NetworkResults>} result */
export function comparisonReport(result) {
  const { networks } = result;
  return paragraphs([
    heading(result),
    timesTable(networks),
    summary(networks),
    ...coldStarts(networks),
    list('Steps on reference code', networks.flatMap(referenceSteps)),
    ...remarks(networks),
  ]);
}

/** @param {JobResult<NetworkResults>} result */
export function profileReport(result) {
  const profiles = result.networks.flatMap(({ name, ours }) =>
    ours.flatMap(({ format, steps = [] }) => {
      const total = sum(steps.map(({ ms }) => ms));
      const rows = steps.map(({ nodes, kernel, ms }) => [
        nodes.join(', '),
        kernel,
        ms.toFixed(3),
        `${((100 * ms) / total).toFixed(1)}%`,
      ]);
      return [
        `### ${name}, .${format}: ${total.toFixed(2)} ms in ${steps.length} steps`,
        table(['Nodes', 'Kernel', 'ms', 'Share'], rows, 2),
      ];
    }),
  );
  return paragraphs([heading(result), ...profiles, ...remarks(result.networks)]);
}

/** @param {number} [ms] */
const digits = (ms) => ms?.toFixed(ms < 1 ? 3 : 2);

/** @param {NetworkResult[]} networks */
function timesTable(networks) {
  const ourColumn = (/** @type {Timing} */ { engine, format }) => `${engine} .${format}`;
  const peerColumn = (/** @type {Timing} */ { engine }) => engine;
  const columns = [
    ...unique(networks.flatMap(({ ours }) => ours.map(ourColumn))),
    ...unique(networks.flatMap(({ peers }) => peers.map(peerColumn))),
  ];
  const rows = networks.map((network) => {
    const cells = new Map([
      ...network.ours.map((timing) => /** @type {const} */ ([ourColumn(timing), digits(timing.ms)])),
      ...network.peers.map((timing) => /** @type {const} */ ([peerColumn(timing), digits(timing.ms) ?? 'n/a'])),
    ]);
    const ratio = network.failure ? 'FAILED' : (ratioOf(network)?.toFixed(2) ?? 'n/a');
    return [network.group, network.name, ...columns.map((column) => cells.get(column) ?? ''), ratio];
  });
  return table(['Group', 'Network', ...columns, 'Ratio'], rows, 2);
}

/** @param {NetworkResult[]} networks */
function summary(networks) {
  const rated = networks.flatMap((network) => {
    const ratio = ratioOf(network);
    return ratio === undefined ? [] : [{ ...network, ratio }];
  });
  if (rated.length === 0) return '';
  const mean = (/** @type {typeof rated} */ some) => geometricMean(some.map(({ ratio }) => ratio)).toFixed(2);
  const groups = unique(rated.map(({ group }) => group)).map(
    (name) => `${name} ${mean(rated.filter(({ group }) => group === name))}`,
  );
  const [lowest] = rated.toSorted((a, b) => a.ratio - b.ratio);
  const coverage = rated.length < networks.length ? ` of only ${rated.length} of ${networks.length} networks` : '';
  return (
    `Geometric mean${coverage}: **${mean(rated)}** (${groups.join(', ')}). ` +
    `Lowest: **${lowest.ratio.toFixed(2)}** (${lowest.name}).`
  );
}

/** @param {NetworkResult[]} networks */
function coldStarts(networks) {
  const asCold = (/** @type {Timing[]} */ timings) => timings.map((timing) => ({ ...timing, ms: timing.coldMs }));
  const cold = networks.map((network) => ({ ...network, ours: asCold(network.ours), peers: asCold(network.peers) }));
  return cold.some((network) => ratioOf(network)) ? ['Load and first run:', timesTable(cold), summary(cold)] : [];
}

/** @param {NetworkResult} network */
function referenceSteps({ name, ours }) {
  return ours.flatMap(({ format, steps = [] }) => {
    const slow = steps.filter(({ kernel }) => kernel === 'reference');
    if (slow.length === 0) return [];
    const share = (100 * sum(slow.map(({ ms }) => ms))) / sum(steps.map(({ ms }) => ms));
    return [`${name}, .${format} (${share.toFixed(1)}% of the time): ${slow.flatMap(({ nodes }) => nodes).join(', ')}`];
  });
}

/** @param {NetworkResult[]} networks */
function remarks(networks) {
  const timings = networks.flatMap(({ ours, peers }) => [...ours, ...peers]);
  return [
    list('Notes', unique(timings.flatMap(({ engine, notes = [] }) => notes.map((note) => `${engine}: ${note}`)))),
    list(
      'FAILED',
      networks.filter(({ failure }) => failure).map(({ name, failure }) => `${name}: ${failure}`),
    ),
  ];
}
