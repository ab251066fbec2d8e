// Hands events to the user's listener.
import type { Listener } from './runner.js';
import type { TelemetryEvent } from './types.js';

/** A listener that throws must not fail the run that it is told about. */
export function isolated(listener: Listener): Listener {
  return (event) => {
    try {
      listener(event);
    } catch (error) {
      console.error(error);
    }
  };
}

/** Listeners run between calls into the engine, never in the middle of a job. */
export function emit(events: TelemetryEvent[], listener: Listener): void {
  queueMicrotask(() => events.forEach((event) => listener(event)));
}
