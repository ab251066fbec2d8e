// Puts the functions of a wasm module in the order in which they compress best. gzip finds repeats
// only within 32 kB, and codes near ones more briefly, so like functions should be neighbours.
import { readFileSync, writeFileSync } from 'node:fs';

import { run } from './commands.mjs';

const CUSTOM_SECTION = 0;
const CODE_SECTION = 10;
const FUNCTION_NAMES = 1;
const FEATURES = [
  'bulk-memory',
  'bulk-memory-opt',
  'call-indirect-overlong',
  'exception-handling',
  'multivalue',
  'mutable-globals',
  'nontrapping-float-to-int',
  'reference-types',
  'relaxed-simd',
  'sign-ext',
  'simd',
  'threads',
];

/** The linker puts the most called functions first, where a call to them is a byte shorter. */
const KEPT_IN_PLACE = 20;
/** Functions are compared by the runs of this many bytes that they share. */
const RUN_BYTES = 6;
/** A run that is in more functions than this is always near, whatever the order. */
const COMMON = 100;
/** The worth of a shared run falls by a factor of e over this many bytes. */
const REACH = 16_000;
/** Added to a function's count of runs, so that the tiny ones do not seem like everything. */
const FUNCTION_OVERHEAD = 16;

/**
 * The contents of the items from `start` to the end, each of which has its length in front.
 * @param {Buffer} bytes
 * @param {number} start
 * @param {number} tagBytes What precedes each length.
 */
function sizedItems(bytes, start, tagBytes) {
  const items = [];
  for (let at = start; at < bytes.length;) {
    const [length, first] = readNumber(bytes, at + tagBytes);
    items.push({ tag: bytes.readUInt8(at), contents: bytes.subarray(first, first + length) });
    at = first + length;
  }
  return items;
}

/**
 * @param {Buffer} bytes
 * @param {number} at
 * @returns {[number, number]} A LEB128 number, and where it ends.
 */
function readNumber(bytes, at) {
  const byte = bytes.readUInt8(at);
  if (byte < 128) return [byte, at + 1];
  const [rest, end] = readNumber(bytes, at + 1);
  return [rest * 128 + byte - 128, end];
}

/** @type {(value: number) => number[]} */
const number = (value) => (value < 128 ? [value] : [128 + (value % 128), ...number(value >> 7)]);
/** @type {(bytes: number[]) => number[]} */
const sized = (bytes) => number(bytes.length).concat(bytes);
/** @type {(string: string) => number[]} */
const text = (string) => sized([...Buffer.from(string)]);

/**
 * Takes next, each time, the function that shares most with those just taken.
 * @param {Buffer[]} bodies
 * @returns {number[]} The place of each.
 */
function placesByLikeness(bodies) {
  /** @typedef {{ holders: Candidate[], lastSeen: number }} Run */
  /** @typedef {{ length: number, runs: Run[], shared: number, place: number }} Candidate */
  /** @type {Map<number, Run>} */
  const runs = new Map();
  const candidates = bodies.map((body) => {
    /** @type {Candidate} */
    const candidate = { length: body.length, runs: [], shared: 0, place: -1 };
    for (let at = 0; at + RUN_BYTES <= body.length; at++) {
      const key = body.readUIntLE(at, RUN_BYTES);
      let found = runs.get(key);
      if (!found) runs.set(key, (found = { holders: [], lastSeen: -Infinity }));
      if (found.holders.at(-1) === candidate) continue;
      found.holders.push(candidate);
      candidate.runs.push(found);
    }
    return candidate;
  });

  const likeness = (/** @type {Candidate} */ candidate) =>
    candidate.shared / (candidate.runs.length + FUNCTION_OVERHEAD);
  let waiting = candidates;
  let position = 0;
  for (let place = 0; place < candidates.length; place++) {
    const next = waiting.reduce((best, other) =>
      place >= KEPT_IN_PLACE && likeness(other) > likeness(best) ? other : best,
    );
    next.place = place;
    waiting = waiting.filter((other) => other !== next);
    position += next.length;
    const fading = Math.exp(-next.length / REACH);
    for (const other of waiting) other.shared *= fading;
    for (const shared of next.runs) {
      if (shared.holders.length > COMMON) continue;
      const gain = (1 - Math.exp((shared.lastSeen - position) / REACH)) / Math.sqrt(shared.holders.length);
      shared.lastSeen = position;
      for (const holder of shared.holders) holder.shared += gain;
    }
  }
  return candidates.map((candidate) => candidate.place);
}

/**
 * Binaryen does the moving: it can sort functions by name, so each is named after its place.
 * @param {string} wasmOpt
 * @param {string} source
 * @param {string} target
 */
export function orderFunctions(wasmOpt, source, target) {
  const module = readFileSync(source);
  const code = sizedItems(module, 8, 1).find(({ tag }) => tag === CODE_SECTION)?.contents ?? Buffer.of(0);
  const bodies = sizedItems(code, readNumber(code, 0)[1], 0).map(({ contents }) => contents);
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const listing = run(wasmOpt, [source, ...features, '--print-function-map'], { stdio: 'pipe' });
  const imported = listing.trim().split('\n').length - bodies.length;
  const names = placesByLikeness(bodies).flatMap((place, index) => [
    ...number(imported + index),
    ...text(String(place).padStart(6, '0')),
  ]);
  const section = [...text('name'), FUNCTION_NAMES, ...sized([...number(bodies.length), ...names])];
  writeFileSync(target, Buffer.concat([module, Buffer.from([CUSTOM_SECTION, ...sized(section)])]));
  run(wasmOpt, [
    target,
    '-o',
    target,
    ...features,
    '--reorder-functions-by-name',
    '--optimize-level=2',
    '--optimize-stack-ir',
  ]);
}
