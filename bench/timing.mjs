// Timing that is fair on a noisy machine: contenders take short turns, so that drift reaches all alike.
import { median } from './statistics.mjs';

/** @typedef {() => Promise<unknown>} Call */
/** @typedef {{ calls: number, ms: number }} Minimum */

/** Wasm starts in a baseline compiler. Hot code is recompiled in the background, so warming takes time and calls. */
const WARM_UP_ROUNDS = 2;
const WARM_UP_TURN = { calls: 3, ms: 300 };
const TIMED_TURN = { calls: 2, ms: 60 };

/** An engine's threads spin for a while after a run. They must be asleep before the next engine's turn. */
const PAUSE_MS = 50;

/**
 * The median milliseconds of each call, after warming up.
 * @param {Call[]} calls
 * @param {number} rounds
 */
export async function timeInterleaved(calls, rounds) {
  await warmUp(calls);
  /** @type {number[][]} */
  const samples = calls.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < calls.length; turn++) {
      // Each round starts with another contender.
      const index = (round + turn) % calls.length;
      await pause();
      // Untimed: it wakes the threads and refills the caches.
      await calls[index]();
      samples[index].push(...(await repeat(calls[index], TIMED_TURN)));
    }
  }
  return samples.map(median);
}

/** @param {Call[]} calls */
export async function warmUp(calls) {
  for (let round = 0; round < WARM_UP_ROUNDS; round++) {
    for (const call of calls) {
      await repeat(call, WARM_UP_TURN);
      await pause();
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

function pause() {
  return new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
}
