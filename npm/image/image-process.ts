import { checkOptions, classOf, isRecord } from '../checks.js';
import { getEngine, type Engine } from '../engine/engine.js';
import { invalidInput } from '../errors.js';
import { Tensor } from '../tensor.js';
import type { NativeImageModule, NativeImageProcess } from './native.js';
import { isList, listOf } from './number-lists.js';
import { checkBytesAndSizes } from './pixels.js';
import {
  CONVERT_RULES,
  processSettingsFrom,
  type ConvertOptions,
  type ImageProcessOptions,
  type ProcessDType,
  type ProcessImage,
  type ProcessSettings,
} from './process-options.js';
import { copyBack, copyFromEngine, copyToEngine, resultArray } from './staging.js';
import type { ImageArrays } from './types.js';

function integersOf(list: unknown, lowest: number, highest: number, expected: string): number[] {
  const fits = (item: unknown): boolean => Number.isInteger(item) && Number(item) >= lowest && Number(item) <= highest;
  const items = listOf(list);
  return isList(list) && items.every(fits) ? (items as number[]) : invalidInput(expected);
}

/** MNN's image converter. It holds nothing of the engine's between calls, so there is nothing to free. */
export class ImageProcess<Type extends ProcessDType = ProcessDType> {
  readonly #engine: Engine;
  readonly #settings: ProcessSettings;

  private constructor(engine: Engine, settings: ProcessSettings) {
    this.#engine = engine;
    this.#settings = settings;
  }

  static async create<Type extends ProcessDType = 'float32'>(
    options: ImageProcessOptions<Type> = {},
  ): Promise<ImageProcess<Type>> {
    const settings = processSettingsFrom(options);
    const process = new ImageProcess<Type>(await getEngine(), settings);
    // A trial, so that the engine refuses a singular transform now and not at the first image.
    const channels = process.convert({ data: new Uint8Array(4), width: 1, height: 1 }, { width: 2, height: 2 })
      .shape[3];
    if (settings.shape && settings.shape[1] !== channels) {
      invalidInput(`the option 'shape' is [N, C, H, W], and C must be ${channels} for this 'destFormat'`);
    }
    return process;
  }

  /** Gives a tensor of shape [1, height, width, channels], on the calling thread. */
  convert(image: ProcessImage, options: ConvertOptions<Type> = {}): Tensor<ImageArrays[Type]> {
    const source = this.#checked(image);
    checkOptions(options, CONVERT_RULES);
    const preset = this.#settings.shape;
    const { width = preset?.[3] ?? source.width, height = preset?.[2] ?? source.height, into } = options;
    const engine = this.#engine;
    const dtype = this.#settings.outputType;
    return this.#withNative((native) => {
      const plan = engine.call(() => native.prepare(source, this.#settings, { width, height }));
      const shape = [1, ...plan.shape];
      const data = resultArray(dtype, shape, into) as ImageArrays[Type];
      copyToEngine(engine, plan, source.data);
      const address = engine.call(() => native.convert());
      copyFromEngine(engine, address, dtype, data);
      return new Tensor(data, shape, dtype);
    });
  }

  /**
   * Paints in the image itself, which has the source format. Each span is three numbers: a row, and
   * its first and last column. `color` has the bytes of one pixel.
   */
  draw(image: ProcessImage, spans: ArrayLike<number>, color: ArrayLike<number>): void {
    const canvas = this.#checked(image);
    const expected = 'the spans must be a flat list of 32-bit integers, three each: row, first column, last column';
    const numbers = integersOf(spans, -(2 ** 31), 2 ** 31 - 1, expected);
    if (numbers.length % 3) invalidInput(expected);
    const bytes = integersOf(color, 0, 255, 'the colour must be a list of whole numbers from 0 to 255');
    const engine = this.#engine;
    this.#withNative((native) => {
      const staging = engine.call(() => native.prepareDrawing(canvas, numbers, bytes));
      copyToEngine(engine, staging, canvas.data);
      engine.call(() => native.draw());
      copyBack(engine, staging, canvas.data);
    });
  }

  #checked(image: ProcessImage): ProcessImage & { format: string } {
    if (!isRecord(image)) invalidInput(`the image must be { data, width, height }, not ${classOf(image)}`);
    const { data, width, height, stride } = image;
    const checked = { data, width, height, stride, format: this.#settings.sourceFormat };
    checkBytesAndSizes(checked);
    return checked;
  }

  #withNative<Result>(use: (native: NativeImageProcess) => Result): Result {
    const engine = this.#engine;
    const native = engine.call(() => new (engine.native as NativeImageModule).ImageProcess());
    try {
      return use(native);
    } finally {
      engine.free(native);
    }
  }
}
