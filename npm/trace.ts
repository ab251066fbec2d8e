import type { Profile, ProfileStep } from './types.js';

/** Lays the steps end to end, in microseconds. */
export function toChromeTrace(steps: ProfileStep[]): Profile['trace'] {
  let end = 0;
  return {
    traceEvents: steps.map(({ kernel, backend, nodes, ms }) => {
      const ts = end;
      end += ms * 1000;
      return { name: kernel, cat: backend, ph: 'X', ts, dur: ms * 1000, pid: 1, tid: 1, args: { nodes } };
    }),
  };
}
