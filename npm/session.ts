/// <reference lib="esnext.disposable" preserve="true" />
import { CallOrder } from './call-order.js';
import { checkOptions, RECORD, SIGNAL } from './checks.js';
import { invalidInput, OcellusError } from './errors.js';
import { mapFrames } from './frames.js';
import { describeImageInput } from './image-input.js';
import type { Picture } from './image/pixels.js';
import { readImage } from './image/source.js';
import { Transform } from './image/transform.js';
import type { ImageSource } from './image/types.js';
import { checkInputs, checkInto } from './inputs.js';
import {
  capture,
  copyOf,
  release,
  type Collect,
  type Declaration,
  type RawTensor,
  type Runner,
  type RunRequest,
} from './runner.js';
import { ARRAY_TYPES, copyInto, Tensor } from './tensor.js';
import { toChromeTrace } from './trace.js';
import type {
  ArrayTargets,
  ImageResult,
  Inputs,
  LoadOptions,
  Outputs,
  OutputsIn,
  Profile,
  RunImageOptions,
  RunOptions,
  SessionInfo,
  StreamResult,
  Targets,
  TensorInfo,
  VideoSource,
} from './types.js';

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
  readonly #order = new CallOrder();
  readonly #options: Pick<LoadOptions, 'worker' | 'backend'>;
  #disposal: Promise<void> | undefined;

  /** @internal */
  constructor(runner: Runner, { worker, backend }: LoadOptions) {
    ({ inputs: this.inputs, outputs: this.outputs, info: this.info } = deepFreeze(runner.description));
    this.#runner = runner;
    this.#options = { worker, backend };
    abandoned.register(this, runner, this);
  }

  /** @internal */
  get declarations(): readonly Declaration[] {
    return this.#runner.description.declarations;
  }

  /** Takes tensors by name and gives tensors by name. It never changes or detaches its inputs. */
  async run<Into extends Targets = ArrayTargets>(
    inputs: Inputs,
    options: RunOptions<Into> = {},
  ): Promise<OutputsIn<NoInfer<Into>>> {
    const runner = this.#open();
    checkOptions(options, RUN_OPTIONS);
    options.signal?.throwIfAborted();
    const [request, collect] = this.#request(inputs, options);
    return this.#inTurn(request, (ready) => runner.run(ready, collect, options.signal), options.signal);
  }

  /**
   * Preprocesses a picture straight into the model's input, and runs the model. The layout, the type
   * and any fixed size come from the model.
   */
  async runImage<Into extends Targets = ArrayTargets>(
    source: ImageSource,
    options: RunImageOptions<Into> = {},
  ): Promise<ImageResult<NoInfer<Into>>> {
    const runner = this.#open();
    const feed = describeImageInput(this.inputs, this.info.format, options);
    const { inputs = {}, signal } = options;
    signal?.throwIfAborted();
    const [others, collectOutputs] = this.#request(inputs, options, feed.input);
    const collect: Collect<ImageResult<Into>> = (results) => {
      const transforms = results.transforms.map((data) => new Transform(data));
      return { outputs: collectOutputs(results), transform: transforms[0] as Transform, transforms };
    };
    const run = (request: RunRequest): Promise<ImageResult<Into>> => runner.run(request, collect, signal);
    const { colorConversion } = feed.settings;
    const picture = readImage(source, { colorConversion, asDrawable: runner.takesDrawables });
    if ('data' in picture) return this.#inTurn({ ...others, image: { ...feed, picture } }, run, signal);
    const captured = capture(others);
    const requestFor = (own: Picture): RunRequest => ({ ...captured, image: { ...feed, picture: own } });
    if ('drawable' in picture) return this.#inTurn(requestFor(picture), run, signal);
    const ready = picture.then(requestFor);
    // After an abort, the picture may be still to come.
    return this.#order.after(ready, run, signal).finally(() => void ready.catch(() => captured).then(release));
  }

  /**
   * Runs the model on the newest frame of a video each time round the loop; late frames are dropped.
   * A frame is valid until the next iteration. Leaving the loop frees it, and leaves the track running.
   */
  stream<Into extends Targets = ArrayTargets>(
    source: VideoSource,
    options: RunImageOptions<Into> = {},
  ): AsyncGenerator<StreamResult<NoInfer<Into>>, void> {
    // Mistakes show at once, rather than when the first frame comes.
    this.#open();
    describeImageInput(this.inputs, this.info.format, options);
    const visit = async (frame: VideoFrame): Promise<StreamResult<Into>> => ({
      ...(await this.runImage(frame, options)),
      frame,
      timestamp: frame.timestamp,
    });
    return mapFrames(source, visit, options.signal);
  }

  /** `run` without a promise, for a session that was loaded with `worker: false`. It moves an `'auto'` session to the CPU. */
  runSync(inputs: Inputs, options: Pick<RunOptions, 'into'> = {}): Outputs {
    const runner = this.#open();
    // The default differs between a page and Node, and code should not work in just one of them.
    if (this.#options.worker !== false || !runner.runSync)
      invalidInput('runSync needs a session that was loaded with { worker: false }');
    if (this.#options.backend === 'webgpu')
      invalidInput("runSync needs the CPU, but the session has { backend: 'webgpu' }");
    if (this.#order.blocked)
      invalidInput('runSync cannot wait for the image of an earlier runImage; await that call first');
    checkOptions(options, SYNC_OPTIONS);
    return runner.runSync(...this.#request(inputs, options));
  }

  /** The time of each step, as the mean of several runs; of one run, if the model is stateful. */
  async profile(inputs: Inputs): Promise<Profile> {
    const runner = this.#open();
    const steps = await this.#inTurn(this.#request(inputs, {})[0], (request) => runner.profile(request));
    return { steps, trace: toChromeTrace(steps) };
  }

  /** Puts the model's variables back as they were at load, once earlier calls have finished. */
  async reset(): Promise<void> {
    return this.#order.after(this.#open(), (runner) => runner.reset());
  }

  /** Frees the model, once earlier calls have finished. It is harmless twice. */
  dispose(): Promise<void> {
    abandoned.unregister(this);
    return (this.#disposal ??= this.#order.after(this.#runner, (runner) => runner.dispose()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  #open(): Runner {
    if (this.#disposal) throw new OcellusError('DISPOSED', 'the session was disposed; load the model again');
    return this.#runner;
  }

  #inTurn<Result>(
    request: RunRequest,
    start: (request: RunRequest) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    const result = this.#order.after(this.#order.blocked ? capture(request) : request, start, signal);
    return this.#runner.takesDrawables ? result.finally(() => release(request)) : result;
  }

  /** `image` is the position of an input that is not among `inputs`. */
  #request<Into extends Targets>(
    inputs: Inputs,
    { into }: RunOptions<Into>,
    image?: number,
  ): [RunRequest, Collect<OutputsIn<Into>>] {
    const { callerBuffers } = this.#runner;
    const targets = into ? checkInto(into, this.outputs, callerBuffers) : [];
    const arrays = targets.map((target) => (ArrayBuffer.isView(target) ? target : undefined));
    const buffers = targets.map((target) => (ArrayBuffer.isView(target) ? undefined : target));
    const collect: Collect<OutputsIn<Into>> = ({ outputs, owned }) =>
      Object.fromEntries(
        this.outputs.map(({ name, dtype }, i) => {
          const result = outputs[i] as RawTensor;
          const [array, buffer] = [arrays[i], buffers[i]?.buffer];
          if (array) copyInto(array, result.data);
          const data = array ?? (owned || buffer ? result : copyOf(result)).data;
          // A .mnn file does not state the type of an output that only a run can tell.
          const tensor = new Tensor(data, result.shape, data instanceof ARRAY_TYPES[dtype] ? dtype : undefined);
          return [name, buffer ? { data: buffer, shape: tensor.shape, dtype: tensor.dtype } : tensor];
        }),
      ) as OutputsIn<Into>;
    const expected = this.inputs.filter((_, i) => i !== image);
    const lengths = arrays.map((array) => array?.length);
    return [{ inputs: checkInputs(inputs, expected, callerBuffers), lengths, buffers, borrowed: true }, collect];
  }
}
