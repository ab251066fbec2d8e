/// <reference lib="esnext.disposable" preserve="true" />
import { checkOptions, RECORD, SIGNAL } from './checks.js';
import { invalidInput, OcellusError } from './errors.js';
import { checkInputs, checkInto } from './inputs.js';
import { copyOf, type Collect, type RawTensor, type Runner, type RunRequest } from './runner.js';
import { copyInto, Tensor } from './tensor.js';
import { toChromeTrace } from './trace.js';
import type { Inputs, Outputs, Profile, RunOptions, SessionInfo, TensorInfo } from './types.js';

const RUN_OPTIONS = { signal: SIGNAL, into: RECORD };
const SYNC_OPTIONS = { into: RECORD };

/** Frees the model of a session that was dropped without `dispose`. */
const abandoned = /* @__PURE__ */ new FinalizationRegistry<Runner>((runner) => {
  runner.dispose().catch(() => undefined);
});

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** A loaded model. Overlapping calls queue, and inputs are captured before a call returns. */
export class Session {
  /** In the file's order, with the file's names. */
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly info: SessionInfo;
  readonly #runner: Runner;
  readonly #allowsSync: boolean;
  #disposal: Promise<void> | undefined;

  /** @internal */
  constructor(runner: Runner, allowsSync: boolean) {
    ({ inputs: this.inputs, outputs: this.outputs, info: this.info } = deepFreeze(runner.description));
    this.#runner = runner;
    this.#allowsSync = allowsSync;
    abandoned.register(this, runner, this);
  }

  /** Takes tensors by name and gives tensors by name. It never changes or detaches its inputs. */
  async run(inputs: Inputs, options: RunOptions = {}): Promise<Outputs> {
    const runner = this.#open();
    checkOptions(options, RUN_OPTIONS);
    options.signal?.throwIfAborted();
    return runner.run(...this.#request(inputs, options), options.signal);
  }

  /** `run` without a promise, for a session that was loaded with `worker: false`. */
  runSync(inputs: Inputs, options: Pick<RunOptions, 'into'> = {}): Outputs {
    const runner = this.#open();
    // The default differs between a page and Node, and code should not work in just one of them.
    if (!this.#allowsSync || !runner.runSync)
      invalidInput('runSync needs a session that was loaded with { worker: false }');
    checkOptions(options, SYNC_OPTIONS);
    return runner.runSync(...this.#request(inputs, options));
  }

  /** The time of each step, as the mean of several runs; of one run, if the model is stateful. */
  async profile(inputs: Inputs): Promise<Profile> {
    const steps = await this.#open().profile(checkInputs(inputs, this.inputs));
    return { steps, trace: toChromeTrace(steps) };
  }

  /** Puts the model's variables back as they were at load, once earlier calls have finished. */
  async reset(): Promise<void> {
    return this.#open().reset();
  }

  /** Frees the model, once earlier calls have finished. It is harmless twice. */
  dispose(): Promise<void> {
    abandoned.unregister(this);
    return (this.#disposal ??= this.#runner.dispose());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  #open(): Runner {
    if (this.#disposal) throw new OcellusError('DISPOSED', 'the session was disposed; load the model again');
    return this.#runner;
  }

  #request(inputs: Inputs, { into }: RunOptions): [RunRequest, Collect<Outputs>] {
    const targets = into ? checkInto(into, this.outputs) : [];
    const collect: Collect<Outputs> = (results, owned) =>
      Object.fromEntries(
        this.outputs.map(({ name, dtype }, i) => {
          const result = results[i] as RawTensor;
          const target = targets[i];
          if (target) copyInto(target, result.data);
          return [name, new Tensor(target ?? (owned ? result : copyOf(result)).data, result.shape, dtype)];
        }),
      );
    return [{ inputs: checkInputs(inputs, this.inputs), lengths: targets.map((target) => target?.length) }, collect];
  }
}
