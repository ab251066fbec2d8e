// A model in this thread's engine.
import type { Engine } from './engine/engine.js';
import type { NativeBinding, NativeSession, NativeTensor } from './engine/native.js';
import { invalidInput } from './errors.js';
import type { CallerBuffers } from './gpu/caller-buffers.js';
import type { Exchange, Traffic } from './gpu/exchange.js';
import { GpuWatch } from './gpu/watch.js';
import { runOnImage } from './image-run.js';
import { jobOf, JobQueue, TimeSlices, type Job } from './job-queue.js';
import { openModel, type OpenModel } from './open-model.js';
import {
  capture,
  captureBuffers,
  type Collect,
  type Listener,
  type MadeInput,
  type MissingWeights,
  type ModelDescription,
  type ModelFiles,
  type RawTensor,
  type Runner,
  type RunnerOptions,
  type RunRequest,
} from './runner.js';
import { timeSteps } from './step-times.js';
import { emit } from './telemetry.js';
import { ARRAY_TYPES, copyInto } from './tensor.js';
import type { ProfileStep } from './types.js';

/** How long a run that can be aborted goes without looking at its signal. */
const SLICE_MS = 25;

type Input = RawTensor | MadeInput;

export class LocalRunner implements Runner {
  readonly description: ModelDescription;
  readonly takesDrawables: boolean;
  readonly callerBuffers: CallerBuffers | undefined;
  private readonly native: NativeSession;
  readonly #queue = new JobQueue();
  readonly #gpu: GpuWatch | undefined;
  #binding: NativeBinding | undefined;

  private constructor(
    private readonly engine: Engine,
    { native, description, executor }: OpenModel,
    private readonly listener: Listener | undefined,
  ) {
    const moveToCpu = (): void => {
      this.#binding = undefined;
      engine.call(() => native.moveToCpu());
    };
    this.native = native;
    this.description = description;
    this.takesDrawables = executor !== undefined;
    this.callerBuffers = executor?.callerBuffers;
    this.#gpu = executor && new GpuWatch(executor, moveToCpu, listener);
  }

  static async load(
    engine: Engine,
    files: ModelFiles,
    options: RunnerOptions,
    listener?: Listener,
  ): Promise<LocalRunner | MissingWeights> {
    const model = await openModel(engine, files, options, listener);
    return 'missing' in model ? model : new LocalRunner(engine, model, listener);
  }

  // With nothing queued and no signal, a run happens at once, which saves copying its inputs.
  async run<Result>(request: RunRequest, collect: Collect<Result>, signal?: AbortSignal): Promise<Result> {
    if (!signal && this.#queue.idle) {
      if (!this.#gpu && !(request.image && 'drawable' in request.image.picture)) return this.runSync(request, collect);
      // A job has used its arrays by its first wait, unless it begins by reconnecting or has regions to come.
      if (
        this.#queue.canStart &&
        !this.#gpu?.needsCare &&
        !(request.image?.oneByOne && request.image.settings.regions)
      ) {
        const result = this.#queue.start(this.#runJob(request, collect, Infinity));
        captureBuffers(request);
        return result;
      }
    }
    return this.#queue.add(this.#runJob(capture(request), collect, signal ? SLICE_MS : Infinity), signal);
  }

  runSync<Result>(request: RunRequest, collect: Collect<Result>): Result {
    if (this.#gpu) {
      if (!this.#queue.idle) invalidInput('runSync cannot wait for an earlier call on the GPU; await that call first');
      if (request.inputs.some((input) => !('data' in input)) || request.buffers?.some(Boolean))
        invalidInput('runSync takes no GPU buffers');
      if (this.#gpu.active) this.#gpu.leave();
    }
    this.#queue.drain();
    return this.#runJob(request, collect, Infinity).next().value as Result;
  }

  profile(request: RunRequest): Promise<ProfileStep[]> {
    const { inputs } = capture(request);
    return this.#queue.add(this.#measure(inputs));
  }

  reset(): Promise<void> {
    return this.#queue.add(jobOf(() => this.engine.call(() => this.native.reset())));
  }

  dispose(): Promise<void> {
    return this.#queue.add(
      jobOf(() => {
        this.#gpu?.executor.dispose();
        this.engine.free(this.native);
      }),
    );
  }

  /** The graph that runs, as text. */
  graphText(): string {
    return this.engine.call(() => this.native.graphText());
  }

  *#runJob<Result>(
    { inputs, image, lengths, buffers = [] }: RunRequest,
    collect: Collect<Result>,
    sliceMs: number,
  ): Job<Result> {
    const slices = new TimeSlices(sliceMs);
    try {
      if (this.#gpu) yield* this.#gpu.care();
      if (!image)
        return collect({
          outputs: yield* this.#runModel({ inputs, buffers, run: 0, runs: 1 }, lengths, slices),
          owned: false,
          transforms: [],
        });
      const runModel = (made: MadeInput, run: number, runs: number): Job<RawTensor[]> =>
        this.#runModel(
          { inputs: [...inputs.slice(0, image.input), made, ...inputs.slice(image.input)], buffers, run, runs },
          lengths,
          slices,
        );
      return collect(yield* runOnImage(this.engine, image, this.#gpu?.active?.pictures, runModel));
    } finally {
      if ((slices.yielded || this.#gpu) && !this.engine.crashed) this.native.cancel();
      if (this.listener && !this.engine.crashed) emit(this.native.events(), this.listener);
    }
  }

  /** One of `runs` whose outputs together must have the `lengths`. Gives views of the outputs. */
  *#runModel(traffic: Traffic, lengths: RunRequest['lengths'], slices: TimeSlices): Job<RawTensor[]> {
    const { inputs, buffers, runs } = traffic;
    const checkLengths = (outputs: NativeTensor[]): void =>
      outputs.forEach(({ length }, i) => {
        if (lengths[i] === undefined || lengths[i] === runs * length) return;
        const name = this.description.outputs[i]?.name;
        invalidInput(`'into' has ${lengths[i]} elements for the output '${name}', which has ${runs * length}`);
      });
    const binding = this.#bind(inputs);
    if (binding.outputs) checkLengths(binding.outputs);
    const gpu = this.#gpu;
    const usesDevice = gpu && (buffers.some(Boolean) || inputs.some((input) => (input as MadeInput).onDevice));
    const exchange = usesDevice ? gpu.executor.exchange(binding, traffic, gpu.active !== undefined) : undefined;
    this.#fill(binding, inputs, exchange);
    if (gpu && exchange) yield* gpu.counting(exchange.begin());
    yield* this.#advance(slices, exchange);
    const outputs = binding.outputs ?? this.engine.call(() => this.native.outputs());
    if (!binding.outputs) checkLengths(outputs);
    if (gpu && exchange) yield* gpu.counting(exchange.end(outputs));
    return outputs.map(({ address, length, dtype, shape }) => ({
      data: new ARRAY_TYPES[dtype](this.engine.heap, address, length),
      shape,
    }));
  }

  *#advance(slices: TimeSlices, exchange?: Exchange): Job<void> {
    for (let state = -1; state !== 0;) {
      if (state > 0) yield* (this.#gpu as GpuWatch).runBatch(state, exchange);
      else yield* slices.yieldIfDue();
      state = this.engine.call(() => this.native.advance(slices.remaining));
    }
  }

  /** Selects the plan for the inputs' shapes. */
  #bind(inputs: Input[]): NativeBinding {
    const isBound = ({ shape }: NativeTensor, i: number): boolean =>
      shape.length === inputs[i]?.shape.length && shape.every((size, axis) => size === inputs[i]?.shape[axis]);
    const last = this.#binding;
    const isSame = last?.inputs.every(isBound);
    if (isSame && last?.outputs) return last;
    this.#binding = undefined;
    return (this.#binding = this.engine.call(() =>
      isSame ? { inputs: this.native.bindAgain() } : this.native.bind(inputs.map((input) => input.shape)),
    ));
  }

  #fill(binding: NativeBinding, inputs: Input[], exchange?: Exchange): void {
    inputs.forEach((input, i) => {
      if (exchange?.sources.has(i)) return;
      const { address, length, dtype } = binding.inputs[i] as NativeTensor;
      const ArrayType = ARRAY_TYPES[dtype];
      if (!('data' in input)) input.write?.(address, length * ArrayType.BYTES_PER_ELEMENT);
      else if (length > 0) copyInto(new ArrayType(this.engine.heap, address, length), input.data);
    });
  }

  *#measure(inputs: Input[]): Job<ProfileStep[]> {
    const run = (): Job<unknown> =>
      this.#runModel({ inputs, buffers: [], run: 0, runs: 1 }, [], new TimeSlices(Infinity));
    if (this.#gpu) yield* this.#gpu.care();
    try {
      this.engine.call(() => this.native.record(true));
      return yield* timeSteps(this.native, this.#gpu?.active, run, this.description.info.stateful);
    } finally {
      if (!this.engine.crashed) {
        this.native.cancel();
        this.native.events();
        this.native.record(Boolean(this.listener));
      }
    }
  }
}
