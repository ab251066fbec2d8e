import { canShareMemory } from '#host/io.js';

import { quoteAll } from './checks.js';
import type { Build } from './engine/builds.js';
import type { NativeModel, NativeStep } from './engine/native.js';
import type { ModelDescription } from './runner.js';

const MAX_NAMED_NODES = 5;

/** The engine's description, with the notes that were made on the way to a backend. */
type Facts = NativeModel & { notes: string[] };

function noteOn(steps: NativeStep[], how: string): string[] {
  const nodes = [...new Set(steps.flatMap((step) => step.nodes))];
  const more = nodes.length > MAX_NAMED_NODES ? ` and ${nodes.length - MAX_NAMED_NODES} more` : '';
  return nodes.length > 0 ? [`These operators ${how}: ${quoteAll(nodes.slice(0, MAX_NAMED_NODES))}${more}.`] : [];
}

function notesOnGpu({ hasStages }: Facts, steps: NativeStep[]): string[] {
  const split =
    'Control flow, or a size that depends on data, is settled on the CPU, so a run reads back more than once.';
  const onCpu = steps.filter((step) => step.backend === 'cpu');
  return [...noteOn(onCpu, 'run on the CPU'), ...(hasStages ? [split] : [])];
}

function notesOnCpu(steps: NativeStep[], build: Build, wantedThreads: number, threads: number): string[] {
  const notes = [];
  if (threads < wantedThreads) {
    notes.push(
      canShareMemory()
        ? `Only ${threads} of ${wantedThreads} threads could be started.`
        : "It runs on one thread, since the page is not cross-origin isolated. Serve it with the headers 'Cross-Origin-Opener-Policy: same-origin' and 'Cross-Origin-Embedder-Policy: require-corp'.",
    );
  }
  if (!build.relaxed)
    notes.push('This JavaScript engine has no relaxed SIMD, so multiplications and additions are not fused.');
  const slow = steps.filter((step) => step.kernel === 'reference');
  return [...notes, ...noteOn(slow, 'run on plain reference code')];
}

/** `steps` are those of the plan for the declared shapes, if there is one. */
export function describeModel(
  model: Facts,
  steps: NativeStep[],
  build: Build,
  wantedThreads: number,
  threads: number,
): ModelDescription {
  const { inputs, outputs, format, backend, relaxedSimd, stateful } = model;
  const notes = [
    ...model.notes,
    ...(backend === 'cpu' ? notesOnCpu(steps, build, wantedThreads, threads) : notesOnGpu(model, steps)),
  ];
  return {
    inputs,
    outputs,
    declarations: model.declarations,
    operators: model.operators,
    info: {
      format,
      backend,
      threads,
      relaxedSimd,
      stateful,
      metadata: Object.fromEntries(model.metadata),
      notes,
    },
  };
}
