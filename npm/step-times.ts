// Times the steps of a model, for a profile.
import type { NativeSession } from './engine/native.js';
import type { Executor } from './gpu/executor.js';
import type { Job } from './job-queue.js';
import type { ProfileStep } from './types.js';

/** A page's clock may tick only every 0.1 ms, so a profile is the mean of several runs. */
const PROFILE_MS = 200;
const MAX_RUNS = 100;

/** The milliseconds of each step in one run. A submit gets what its dispatches do not account for. */
function* timeOnce(native: NativeSession, gpu: Executor | undefined, run: Job<unknown>): Job<number[]> {
  const batches: number[][] = [];
  if (gpu) gpu.timings = batches;
  try {
    yield* run;
  } finally {
    if (gpu) gpu.timings = undefined;
  }
  const times: number[] = [];
  for (const event of native.events()) {
    if (event.kind !== 'operator') continue;
    const dispatches = (event.source === 'webgpu' && batches.shift()) || [];
    const rest = dispatches.reduce((left, ms) => left - ms, event.microseconds / 1000);
    [...dispatches, Math.max(rest, 0)].forEach((ms, i) => {
      const step = event.index - dispatches.length + i;
      times[step] = (times[step] ?? 0) + ms;
    });
  }
  return times;
}

/** The session must be recording. A stateful model runs just once, since each run moves its state on. */
export function* timeSteps(
  native: NativeSession,
  gpu: Executor | undefined,
  run: () => Job<unknown>,
  isStateful: boolean,
): Job<ProfileStep[]> {
  if (!isStateful) yield* timeOnce(native, gpu, run());
  const totals: number[] = [];
  let runs = 0;
  const end = performance.now() + PROFILE_MS;
  do {
    (yield* timeOnce(native, gpu, run())).forEach((ms, i) => (totals[i] = (totals[i] ?? 0) + ms));
  } while (++runs < MAX_RUNS && !isStateful && performance.now() < end);
  return native.steps().map((step, i) => ({ ...step, ms: (totals[i] ?? 0) / runs }));
}
