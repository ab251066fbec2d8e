// The measurements of the image suite. This file and its imports run both in a page and in Node.
import { timeInterleaved } from '../timing.mjs';
import { FRAME_CASES, frameOf, STD } from './cases.mjs';
import { PATHS, preparePath } from './paths.mjs';
import { canvasRoute, ocellusRoute, openCvRoute, openCvShortcutRoute } from './routes.mjs';

/** @import { FrameCase, FrameResult, Host, ImageResults, Job, Route } from '../types.js' */

/** Nothing here has threads to wait for, and most calls take under a millisecond. */
const FRAME_PACE = { warmUp: { calls: 2, ms: 30 }, turn: { calls: 1, ms: 12 }, pauseMs: 0 };
const PATH_PACE = { warmUp: { calls: 2, ms: 8 }, turn: { calls: 3, ms: 2 }, pauseMs: 0 };

/** The transfer function is a canvas's own, so that drawing does no more than convert. */
const BT601 = /** @type {const} */ ({
  matrix: 'smpte170m',
  fullRange: false,
  primaries: 'bt709',
  transfer: 'iec61966-2-1',
});

/**
 * @param {Host} host
 * @param {Job} job
 * @returns {Promise<ImageResults>}
 */
export async function runImageJob(host, { names, rounds }) {
  const ocellus = await host.importOcellus();
  const cv = await host.importOpenCv();
  const frames = [];
  for (const frameCase of FRAME_CASES.filter(({ name }) => names.includes(name))) {
    if (frameCase.source === 'VideoFrame' && typeof VideoFrame === 'undefined') continue;
    host.progress(frameCase.name);
    frames.push(await compareRoutes(ocellus, cv, frameCase, rounds));
  }

  const paths = PATHS.filter(({ name }) => names.includes(name));
  host.progress(`${paths.length} paths`);
  const prepared = await Promise.all(paths.map((path) => preparePath(ocellus, path)));
  const times = await timeInterleaved(
    prepared.map(({ run }) => run),
    rounds,
    PATH_PACE,
  );
  return {
    frames,
    paths: paths.map(({ table, row, column }, i) => ({
      table,
      row,
      column,
      ns: (times[i] * 1e6) / prepared[i].pixels,
    })),
  };
}

/**
 * Checks every route against ours, then times them all.
 * @param {any} ocellus
 * @param {any} cv
 * @param {FrameCase} frameCase
 * @param {number} rounds
 * @returns {Promise<FrameResult>}
 */
async function compareRoutes(ocellus, cv, frameCase, rounds) {
  const { name, source, width: codedWidth, height: codedHeight } = frameCase;
  const frame = frameOf(frameCase);
  const videoFrame =
    source === 'VideoFrame'
      ? new VideoFrame(frame.data, { format: 'NV12', codedWidth, codedHeight, colorSpace: BT601, timestamp: 0 })
      : undefined;
  const ours = ocellusRoute(ocellus, frameCase, videoFrame ?? frame);
  const peers = [videoFrame ? canvasRoute(frameCase, videoFrame) : openCvRoute(cv, frameCase, frame)];
  if (source === 'NV12') peers.push(openCvShortcutRoute(cv, frameCase, frame));
  try {
    const expected = await ours.run();
    for (const peer of peers) await checkRoute(peer, expected);
    const [ms, ...times] = await timeInterleaved(
      [ours, ...peers].map(({ run }) => run),
      rounds,
      FRAME_PACE,
    );
    return { name, ms, peers: peers.map(({ name }, i) => ({ name, ms: times[i] })) };
  } catch (error) {
    return { name, ms: NaN, peers: [], failure: String(error) };
  } finally {
    for (const peer of peers) peer.dispose?.();
    videoFrame?.close();
  }
}

/**
 * @param {Route} route
 * @param {Float32Array} expected
 */
async function checkRoute({ name, run, tolerance }, expected) {
  const actual = await run();
  const plane = expected.length / STD.length;
  let largest = 0;
  for (let i = 0; i < expected.length; i++) {
    largest = Math.max(largest, Math.abs(actual[i] - expected[i]) * STD[Math.floor(i / plane)] * 255);
  }
  // Written so that NaN fails.
  if (!(Math.round(largest) <= tolerance)) {
    throw new Error(`${name} and Ocellus are ${Math.round(largest)} levels apart, above ${tolerance}`);
  }
}
