// A model in this thread's engine.
import type { Engine } from './engine/engine.js';
import type { NativeBinding, NativeBuffer, NativeSession, NativeTensor } from './engine/native.js';
import { invalidInput, messageOf, type OcellusError } from './errors.js';
import { findGpu, type GpuAccess } from './gpu/access.js';
import type { CallerBuffers } from './gpu/caller-buffers.js';
import type { Exchange, Traffic } from './gpu/exchange.js';
import type { Executor } from './gpu/executor.js';
import { runOnImage } from './image-run.js';
import { awaited, jobOf, JobQueue, TimeSlices, type Job } from './job-queue.js';
import { describeModel } from './model-description.js';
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
import { ARRAY_TYPES, copyInto } from './tensor.js';
import type { ProfileStep, TelemetryEvent } from './types.js';

/** How long a run that can be aborted goes without looking at its signal. */
const SLICE_MS = 25;
/** A page's clock may tick only every 0.1 ms, so a profile is the mean of several runs. */
const PROFILE_MS = 200;
const MAX_PROFILE_RUNS = 100;
/** A GPU that fails this often in a row is given up. */
const MAX_GPU_FAILURES = 2;

type Input = RawTensor | MadeInput;

/** Users' listeners run between calls into the engine, never in the middle of a job. */
function emit(events: TelemetryEvent[], listener: Listener): void {
  queueMicrotask(() => events.forEach((event) => listener(event)));
}

/** Nothing if the GPU fails and was optional. Then the session is on the CPU, and `access` has a note. */
async function startExecutor(engine: Engine, native: NativeSession, access: GpuAccess): Promise<Executor | undefined> {
  try {
    return await (await import('./gpu/executor.js')).Executor.start(engine, native, access.source);
  } catch (error) {
    if (!access.settings.isOptional) throw error;
    access.notes = [`It runs on the CPU, since ${messageOf(error)}`];
    engine.call(() => native.moveToCpu());
    return undefined;
  }
}

export class LocalRunner implements Runner {
  readonly #queue = new JobQueue();
  #binding: NativeBinding | undefined;
  /** Of the GPU, since the last batch that it carried out. */
  #failures = 0;
  /** As `gpu`, but it stays after a move to the CPU, for the caller's buffers. */
  readonly #executor: Executor | undefined;
  readonly callerBuffers: CallerBuffers | undefined;

  private constructor(
    private readonly engine: Engine,
    private readonly native: NativeSession,
    readonly description: ModelDescription,
    private readonly listener: Listener | undefined,
    private gpu: Executor | undefined,
  ) {
    this.#executor = gpu;
    this.callerBuffers = gpu?.callerBuffers;
  }

  static async load(
    engine: Engine,
    files: ModelFiles,
    options: RunnerOptions,
    listener?: Listener,
  ): Promise<LocalRunner | MissingWeights> {
    const threads = engine.build.threads ? options.threads : 1;
    const helpers = engine.helpers.start(threads - 1);
    const access = await findGpu(options);
    const file = engine.call(() => new engine.native.Buffer());
    const native = engine.call(() => new engine.native.Session());
    const fileOf = (bytes: Uint8Array): NativeBuffer => {
      const address = engine.call(() => file.reserve(bytes.length));
      new Uint8Array(engine.heap, address, bytes.length).set(bytes);
      return file;
    };
    try {
      for (const [name, bytes] of files.weights) engine.call(() => native.addWeights(name, fileOf(bytes)));
      const settings = { ...options, threads, record: Boolean(listener), gpu: access?.settings };
      const model = engine.call(() => native.load(fileOf(files.model), settings));
      if (Array.isArray(model)) {
        engine.free(native);
        return { missing: model, model: files.model };
      }
      const tried = model.backend === 'webgpu' ? access : undefined;
      const gpu = tried && (await startExecutor(engine, native, tried));
      const steps = engine.call(() => native.steps());
      if (listener) emit(native.events(), listener);
      const facts = { ...model, backend: gpu ? 'webgpu' : 'cpu', notes: tried?.notes ?? [] } as const;
      const description = describeModel(facts, steps, engine.build, options.threads, 1 + (await helpers));
      return new LocalRunner(engine, native, description, listener, gpu);
    } catch (error) {
      if (listener && !engine.crashed) emit(native.events(), listener);
      engine.free(native);
      throw error;
    } finally {
      engine.free(file);
    }
  }

  // With nothing queued and no signal, a run happens at once, which saves copying its inputs.
  async run<Result>(request: RunRequest, collect: Collect<Result>, signal?: AbortSignal): Promise<Result> {
    if (!signal && this.#queue.idle) {
      if (!this.#executor) return this.runSync(request, collect);
      // A job has used its arrays by its first wait, unless it begins by reconnecting or has regions to come.
      if (this.#queue.canStart && !this.#gpuNeedsCare && !(request.image?.oneByOne && request.image.settings.regions)) {
        const result = this.#queue.start(this.#runJob(request, collect, Infinity));
        captureBuffers(request);
        return result;
      }
    }
    return this.#queue.add(this.#runJob(capture(request), collect, signal ? SLICE_MS : Infinity), signal);
  }

  runSync<Result>(request: RunRequest, collect: Collect<Result>): Result {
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
        this.#executor?.dispose();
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
      yield* this.#careForGpu();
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
      return collect(yield* runOnImage(this.engine, image, this.gpu?.pictures, runModel));
    } finally {
      if ((slices.yielded || this.gpu) && !this.engine.crashed) this.native.cancel();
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
    const usesDevice =
      this.#executor && (buffers.some(Boolean) || inputs.some((input) => (input as MadeInput).onDevice));
    const exchange = usesDevice ? this.#executor?.exchange(binding, traffic, this.gpu !== undefined) : undefined;
    this.#fill(binding, inputs, exchange);
    if (exchange) yield* this.#countingFailures(exchange.begin());
    yield* this.#advance(slices, exchange);
    const outputs = binding.outputs ?? this.engine.call(() => this.native.outputs());
    if (!binding.outputs) checkLengths(outputs);
    if (exchange) yield* this.#countingFailures(exchange.end(outputs));
    return outputs.map(({ address, length, dtype, shape }) => ({
      data: new ARRAY_TYPES[dtype](this.engine.heap, address, length),
      shape,
    }));
  }

  *#advance(slices: TimeSlices, exchange?: Exchange): Job<void> {
    for (let state = -1; state !== 0;) {
      if (state > 0) yield* this.#runBatch(state, exchange);
      else yield* slices.yieldIfDue();
      state = this.engine.call(() => this.native.advance(slices.remaining));
    }
  }

  *#runBatch(id: number, exchange?: Exchange): Job<void> {
    yield* this.#countingFailures((this.gpu as Executor).run(id, exchange));
    this.#failures = 0;
  }

  *#countingFailures(work: Job<void>): Job<void> {
    try {
      yield* work;
    } catch (error) {
      if ((error as OcellusError).code === 'INVALID_INPUT') throw error;
      this.#failures++;
      this.#reportGpu(this.gpu?.isLost ? 'device-lost' : 'error');
      throw error;
    }
  }

  get #gpuNeedsCare(): boolean {
    return this.gpu !== undefined && (this.gpu.isLost || this.#failures >= MAX_GPU_FAILURES);
  }

  /** Replaces a lost device. If that cannot be done, or the GPU keeps failing, the session moves to the CPU. */
  *#careForGpu(): Job<void> {
    if (!this.gpu || !this.#gpuNeedsCare) return;
    if (this.#failures === 0) this.#reportGpu('device-lost');
    const reconnects = this.#failures < MAX_GPU_FAILURES;
    if (
      reconnects &&
      (yield* awaited(
        this.gpu.reconnect().then(
          () => true,
          () => false,
        ),
      ))
    )
      return;
    this.gpu.release();
    this.gpu = this.#binding = undefined;
    this.engine.call(() => this.native.moveToCpu());
    this.#reportGpu('moved-to-cpu');
  }

  #reportGpu(name: string): void {
    if (this.listener) emit([{ kind: 'status', source: 'webgpu', name, code: 1 }], this.listener);
  }

  /** Selects the plan for the inputs' shapes. */
  #bind(inputs: Input[]): NativeBinding {
    const isBound = ({ shape }: NativeTensor, i: number): boolean =>
      shape.length === inputs[i]?.shape.length && shape.every((size, axis) => size === inputs[i]?.shape[axis]);
    if (!this.#binding?.outputs || !this.#binding.inputs.every(isBound)) {
      this.#binding = undefined;
      this.#binding = this.engine.call(() => this.native.bind(inputs.map((input) => input.shape)));
    }
    return this.#binding;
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

  /** A stateful model runs just once, since each run moves its state on. */
  *#measure(inputs: Input[]): Job<ProfileStep[]> {
    const once = this.description.info.stateful;
    const totals: number[] = [];
    yield* this.#careForGpu();
    try {
      this.engine.call(() => this.native.record(true));
      if (!once) yield* this.#timeSteps(inputs);
      let runs = 0;
      const end = performance.now() + PROFILE_MS;
      do {
        (yield* this.#timeSteps(inputs)).forEach((ms, i) => (totals[i] = (totals[i] ?? 0) + ms));
      } while (++runs < MAX_PROFILE_RUNS && !once && performance.now() < end);
      return this.native.steps().map((step, i) => ({ ...step, ms: (totals[i] ?? 0) / runs }));
    } finally {
      if (!this.engine.crashed) {
        this.native.cancel();
        this.native.events();
        this.native.record(Boolean(this.listener));
      }
      if (this.gpu) this.gpu.timings = undefined;
    }
  }

  /** The milliseconds of each step in one run. A submit gets what its dispatches do not account for. */
  *#timeSteps(inputs: Input[]): Job<number[]> {
    const batches: number[][] = [];
    if (this.gpu) this.gpu.timings = batches;
    yield* this.#runModel({ inputs, buffers: [], run: 0, runs: 1 }, [], new TimeSlices(Infinity));
    const times: number[] = [];
    for (const event of this.native.events()) {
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
}
