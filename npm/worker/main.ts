// The engine worker. It holds the models of all sessions that were loaded in worker mode.
import { connectToParent } from '#host/parent.js';

import { loadGlue } from '../engine/builds.js';
import { getEngine } from '../engine/engine.js';
import { messageOf, OcellusError } from '../errors.js';
import { LocalRunner } from '../local-runner.js';
import { copyOf, release, type Results } from '../runner.js';
import type { TelemetryEvent } from '../types.js';
import { arraysOf, buffersOf, type Command, type Reply, type Request, type RunReply } from './protocol.js';

const runners = new Map<number, LocalRunner>();
const abortableRuns = new Map<number, AbortController>();

function own(results: Results): Results {
  return results.owned ? results : { ...results, outputs: results.outputs.map(copyOf), owned: true };
}

async function execute(id: number, session: number, command: Command): Promise<unknown> {
  if (command.type === 'load') {
    const listener = command.telemetry
      ? (event: TelemetryEvent) => post({ session, event } satisfies Reply)
      : undefined;
    const runner = await LocalRunner.load(await getEngine(command.compiled), command.files, command.options, listener);
    if ('missing' in runner) return runner;
    runners.set(session, runner);
    return runner.description;
  }
  const runner = runners.get(session);
  if (!runner) throw new OcellusError('DISPOSED', 'the session was disposed');
  switch (command.type) {
    case 'run':
      if (command.abortable) abortableRuns.set(id, new AbortController());
      return runner.run(
        command.request,
        (results): RunReply => ({ ...own(results), spares: arraysOf(command.request) }),
        abortableRuns.get(id)?.signal,
      );
    case 'profile':
      return runner.profile(command.request);
    case 'reset':
      return runner.reset();
    case 'dispose':
      runners.delete(session);
      return runner.dispose();
  }
}

async function answer(request: Request): Promise<void> {
  if ('abort' in request) return abortableRuns.get(request.abort)?.abort();
  const { id, session, command } = request;
  try {
    const result = await execute(id, session, command);
    const { outputs, spares } = command.type === 'run' ? (result as RunReply) : { outputs: [], spares: [] };
    post({ id, result } satisfies Reply, [...buffersOf(outputs), ...spares]);
  } catch (error) {
    // What is not ours is a failed allocation, or an abort, whose reply nobody reads.
    post({
      id,
      code: error instanceof OcellusError ? error.code : 'OUT_OF_MEMORY',
      message: messageOf(error),
    } satisfies Reply);
  } finally {
    abortableRuns.delete(id);
    if (command.type === 'run') release(command.request);
  }
}

void loadGlue();
const post = connectToParent((request) => void answer(request as Request));
