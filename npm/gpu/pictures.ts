// Preprocessing on the device. The engine supplies the shader and its table; all else is kept from frame to frame.
import type { Engine } from '../engine/engine.js';
import type { OpenImage } from '../image-run.js';
import { ImageJob } from '../image/job.js';
import type { NativePictureShader } from '../image/native.js';
import type { Settings } from '../image/options.js';
import type { Drawable, PixelForm, Pixels } from '../image/pixels.js';
import { MAX_WRITTEN_BYTES } from './batch.js';
import type { Device } from './device.js';
import type { DeviceSource } from './exchange.js';
import { copyToTexture, textureFormOf } from './textures.js';
import { COPY_DST, RENDER_ATTACHMENT, STORAGE, TEXTURE_BINDING, TEXTURE_COPY_DST, UNIFORM } from './usage.js';
import { writeBuffer } from './write.js';

const UNIFORM_BYTES = 256;
/** Without antialiasing the CPU reads few pixels, so it does better once they outweigh the tensor by this much. */
const MAX_BYTES_PER_TENSOR_BYTE = 8;

const tensorBytesOf = ({ shape, transforms }: ImageJob): number =>
  shape.reduce((product, size) => product * size, 4 * transforms.length);

export class Pictures {
  #texture: GPUTexture | undefined;
  #bytes: GPUBuffer | undefined;
  #table: GPUBuffer | undefined;
  /** Whose table is in the buffer. */
  #shader: NativePictureShader | undefined;
  #firstRegion = 0;
  /** Some browsers cannot copy a video frame to a texture. */
  #takesFrames = true;
  #bound: { to: unknown[]; group: GPUBindGroup } | undefined;
  readonly #pipelines = new Map<string, GPUComputePipeline>();

  constructor(
    private readonly engine: Engine,
    private readonly device: Device,
  ) {}

  /** Nothing if the image must be read as pixels. Otherwise it is closed, and the job must be freed. */
  openAsTexture(image: Drawable['drawable'], settings: Settings): OpenImage | undefined {
    const form = (this.#takesFrames || 'width' in image) && textureFormOf(image, settings);
    if (!form || Math.max(form.width, form.height) > this.device.gpu.limits.maxTextureDimension2D) return undefined;
    const job = new ImageJob(this.engine, form, settings);
    let opened: OpenImage | undefined;
    try {
      const shader = this.#shaderFor(job);
      let texture: GPUTexture | undefined;
      const checked = shader && this.#send(shader, () => (texture = this.#copy(image, form)));
      if (!checked || !texture) return undefined;
      image.close();
      return (opened = { job, isTexture: true, onDevice: this.#sourceOf.bind(this, shader, texture, checked) });
    } finally {
      if (!opened) job.free();
    }
  }

  /** Nothing where uploading the pixels would cost more than preprocessing them. The first call of the result uploads them. */
  offerFor(job: ImageJob, { data }: Pixels, { antialias }: Settings): OpenImage['onDevice'] {
    const { plan } = job.prepared;
    const ranges = new Uint32Array(this.engine.heap, plan.ranges, 2 * plan.rangeCount);
    const [begin, end] = [(ranges[0] ?? 0) & ~3, ranges.at(-1) ?? 0];
    const most = Math.min(MAX_WRITTEN_BYTES, antialias ? Infinity : MAX_BYTES_PER_TENSOR_BYTE * tensorBytesOf(job));
    if (end - begin > most || end >= this.device.gpu.limits.maxStorageBufferBindingSize / 2) return undefined;
    const shader = this.#shaderFor(job);
    if (!shader) return undefined;
    let checked: Promise<unknown> | undefined;
    return (first, count) => {
      checked ??= this.#send(shader, () => this.#upload(data, begin, end));
      return this.#sourceOf(shader, this.#bytes as GPUBuffer, checked, first, count);
    };
  }

  release(): void {
    for (const resource of [this.#texture, this.#bytes, this.#table]) resource?.destroy();
    this.#texture = this.#bytes = this.#table = this.#shader = this.#bound = undefined;
  }

  #shaderFor(job: ImageJob): NativePictureShader | undefined {
    const { maxStorageBufferBindingSize, maxComputeWorkgroupsPerDimension } = this.device.gpu.limits;
    if (
      tensorBytesOf(job) > maxStorageBufferBindingSize / 2 ||
      job.transforms.length > maxComputeWorkgroupsPerDimension
    )
      return undefined;
    const { prepared } = job;
    prepared.shader ??= this.engine.call(() => prepared.native.shader());
    return prepared.shader;
  }

  /** Sends the table and the picture. The run goes ahead, and only later looks whether that worked. */
  #send(shader: NativePictureShader, sendPicture: () => unknown): Promise<unknown> {
    const checked = this.device.checked(() => {
      if (this.#shader !== shader) {
        this.#table = this.#roomIn(this.#table, shader.tableBytes, UNIFORM);
        const table = new Uint8Array(this.engine.heap as ArrayBuffer, shader.table, shader.tableBytes);
        writeBuffer(this.device.gpu, this.#table, 0, table);
        [this.#shader, this.#firstRegion] = [shader, 0];
      }
      return Promise.resolve(sendPicture());
    });
    checked.catch(() => this.release());
    return checked;
  }

  #roomIn(buffer: GPUBuffer | undefined, bytes: number, usage = 0): GPUBuffer {
    if (buffer && buffer.size >= bytes) return buffer;
    buffer?.destroy();
    const size = 2 ** Math.ceil(Math.log2(bytes));
    return this.device.gpu.createBuffer({ size, usage: usage | STORAGE | COPY_DST });
  }

  /** Nothing if the browser cannot. */
  #copy(image: Drawable['drawable'], form: PixelForm): GPUTexture | undefined {
    const { gpu } = this.device;
    const { width, height } = form;
    if (this.#texture?.width !== width || this.#texture.height !== height) {
      this.#texture?.destroy();
      const usage = TEXTURE_BINDING | TEXTURE_COPY_DST | RENDER_ATTACHMENT;
      this.#texture = gpu.createTexture({ size: [width, height], format: 'rgba8unorm', usage });
    }
    try {
      copyToTexture(gpu.queue, image, form, this.#texture);
      return this.#texture;
    } catch {
      this.#takesFrames &&= 'width' in image;
      return undefined;
    }
  }

  /** Each byte goes where it lies in `data`. Writes are of whole words. */
  #upload(data: Pixels['data'], begin: number, end: number): void {
    const { queue } = this.device.gpu;
    const whole = end & ~3;
    this.#bytes = this.#roomIn(this.#bytes, whole + 4);
    writeBuffer(this.device.gpu, this.#bytes, begin, data.subarray(begin, whole));
    if (whole < end)
      queue.writeBuffer(
        this.#bytes,
        whole,
        Uint8Array.from([0, 1, 2, 3], (i) => data[whole + i] ?? 0),
      );
  }

  #sourceOf(
    { code, grid }: NativePictureShader,
    picture: GPUTexture | GPUBuffer,
    checked: Promise<unknown>,
    first: number,
    count: number,
  ): DeviceSource {
    const table = this.#table as GPUBuffer;
    const compile = async (): Promise<unknown> => this.#pipelines.set(code, await this.device.pipelineOf({ code }));
    const ready = this.#pipelines.has(code) ? undefined : this.device.checked(compile);
    ready?.catch(() => undefined);
    const encode = (encoder: GPUCommandEncoder, target: GPUBuffer): void => {
      const pipeline = this.#pipelines.get(code) as GPUComputePipeline;
      if (first !== this.#firstRegion) this.device.gpu.queue.writeBuffer(table, 0, Int32Array.of(first));
      this.#firstRegion = first;
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, this.#bindGroupFor(pipeline, table, picture, target));
      pass.dispatchWorkgroups(...grid, count);
      pass.end();
    };
    return { ready, checked, encode };
  }

  #bindGroupFor(...to: [GPUComputePipeline, GPUBuffer, GPUTexture | GPUBuffer, GPUBuffer]): GPUBindGroup {
    if (this.#bound?.to.every((part, i) => part === to[i])) return this.#bound.group;
    const [pipeline, table, picture, target] = to;
    const entries = [
      { buffer: table, size: UNIFORM_BYTES },
      { buffer: table },
      'createView' in picture ? picture.createView() : { buffer: picture },
      { buffer: target },
    ].map((resource, binding) => ({ binding, resource }));
    this.#bound = { to, group: this.device.gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }) };
    return this.#bound.group;
  }
}
