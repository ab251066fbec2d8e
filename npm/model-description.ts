import { quoteAll } from './checks.js';
import type { Build } from './engine/builds.js';
import type { NativeModel, NativeStep } from './engine/native.js';
import type { ModelDescription } from './runner.js';

const MAX_NAMED_NODES = 5;

function notesOn(steps: NativeStep[], build: Build, wantedThreads: number, threads: number): string[] {
  const notes = [];
  if (threads < wantedThreads) {
    notes.push(
      build.threads
        ? `Only ${threads} of ${wantedThreads} threads could be started.`
        : "It runs on one thread, since the page is not cross-origin isolated. Serve it with the headers 'Cross-Origin-Opener-Policy: same-origin' and 'Cross-Origin-Embedder-Policy: require-corp'.",
    );
  }
  if (!build.relaxed)
    notes.push('This JavaScript engine has no relaxed SIMD, so multiplications and additions are not fused.');
  const slow = steps.filter((step) => step.kernel === 'reference').flatMap((step) => step.nodes);
  if (slow.length > 0) {
    const more = slow.length > MAX_NAMED_NODES ? ` and ${slow.length - MAX_NAMED_NODES} more` : '';
    notes.push(`These operators run on plain reference code: ${quoteAll(slow.slice(0, MAX_NAMED_NODES))}${more}.`);
  }
  return notes;
}

/** `steps` are those of the plan for the declared shapes, if there is one. */
export function describeModel(
  model: NativeModel,
  steps: NativeStep[],
  build: Build,
  wantedThreads: number,
  threads: number,
): ModelDescription {
  const { inputs, outputs, format, relaxedSimd, stateful } = model;
  const notes = notesOn(steps, build, wantedThreads, threads);
  return {
    inputs,
    outputs,
    info: {
      format,
      backend: 'cpu',
      threads,
      relaxedSimd,
      stateful,
      metadata: Object.fromEntries(model.metadata),
      notes,
    },
  };
}
