// Timing that is fair on a noisy machine: contenders take short turns, so that drift reaches all alike.
import { median } from './statistics.mjs';

/** @typedef {() => Promise<unknown>} Call */
/** @typedef {{ calls: number, ms: number }} Minimum */
/** @typedef {{ warmUp: Minimum, turn: Minimum, pauseMs: number }} Pace */

/** Wasm starts in a baseline compiler. Hot code is recompiled in the background, so warming takes time and calls. */
const WARM_UP_ROUNDS = 2;

/** An engine's threads spin for a while after a run. They must be asleep before the next engine's turn. */
const NETWORK_PACE = { warmUp: { calls: 3, ms: 300 }, turn: { calls: 2, ms: 60 }, pauseMs: 50 };

/** For single operators on one thread. */
export const QUICK_PACE = { warmUp: { calls: 3, ms: 50 }, turn: { calls: 2, ms: 6 }, pauseMs: 0 };

/**
 * The median milliseconds of each call, after warming up.
 * @param {Call[]} calls
 * @param {number} rounds
 * @param {Pace} [pace]
 */
export async function timeInterleaved(calls, rounds, pace = NETWORK_PACE) {
  await warmUp(calls, pace);
  /** @type {number[][]} */
  const samples = calls.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < calls.length; turn++) {
      // Each round starts with another contender.
      const index = (round + turn) % calls.length;
      await pause(pace);
      // Untimed: it wakes the threads and refills the caches.
      await calls[index]();
      samples[index].push(...(await repeat(calls[index], pace.turn)));
    }
  }
  return samples.map(median);
}

/**
 * @param {Call[]} calls
 * @param {Pace} [pace]
 */
export async function warmUp(calls, pace = NETWORK_PACE) {
  for (let round = 0; round < WARM_UP_ROUNDS; round++) {
    for (const call of calls) {
      await repeat(call, pace.warmUp);
      await pause(pace);
    }
  }
}

/**
 * The milliseconds of each repetition.
 * @param {Call} call
 * @param {Minimum} minimum
 */
async function repeat(call, minimum) {
  const times = [];
  const deadline = performance.now() + minimum.ms;
  while (times.length < minimum.calls || performance.now() < deadline) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return times;
}

/** @param {Pace} pace */
async function pause({ pauseMs }) {
  if (pauseMs) await new Promise((resolve) => setTimeout(resolve, pauseMs));
}
