// A device with the pipelines that all its sessions share.
import { messageOf, OcellusError } from '../errors.js';
import { MAX_BUFFER_BYTES, requestAdapter, type GpuAccess } from './access.js';
import type { DispatchRecord } from './records.js';
import { COMPUTE_STAGE } from './usage.js';

const OPTIONAL_FEATURES: GPUFeatureName[] = ['shader-f16', 'timestamp-query'];

/** Without bindings, the layout is automatic. */
type Program = Pick<DispatchRecord, 'code'> & Partial<Pick<DispatchRecord, 'bindings'>>;

const devices = new WeakMap<GpuAccess['source'], Promise<Device>>();

export class Device {
  /** Why, once it is lost. */
  loss: string | undefined;
  readonly #layouts = new Map<string, GPUBindGroupLayout>();
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();

  constructor(readonly gpu: GPUDevice) {
    void gpu.lost.then(({ message }) => (this.loss = message));
  }

  /** An automatic layout would leave out the bindings that a shader declares and does not use. */
  layoutOf({ bindings }: Pick<DispatchRecord, 'bindings'>): GPUBindGroupLayout {
    const types = [
      'uniform' as const,
      ...bindings.map(({ isWritten }) => (isWritten ? 'storage' : 'read-only-storage')),
    ];
    const layout =
      this.#layouts.get(types.join()) ??
      this.gpu.createBindGroupLayout({
        entries: types.map((type, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer: { type } })),
      });
    this.#layouts.set(types.join(), layout);
    return layout;
  }

  pipelineOf(dispatch: Program): Promise<GPUComputePipeline> {
    const pipeline = this.#pipelines.get(dispatch.code) ?? this.#compile(dispatch);
    this.#pipelines.set(dispatch.code, pipeline);
    return pipeline;
  }

  async #compile({ code, bindings }: Program): Promise<GPUComputePipeline> {
    const module = this.gpu.createShaderModule({ code });
    const layout = bindings
      ? this.gpu.createPipelineLayout({ bindGroupLayouts: [this.layoutOf({ bindings })] })
      : 'auto';
    try {
      return await this.gpu.createComputePipelineAsync({ layout, compute: { module, entryPoint: 'main' } });
    } catch (error) {
      this.#pipelines.delete(code);
      throw error;
    }
  }

  /**
   * Calls `work`, and then waits for what it gives. Rejects if the device objected to any call that it
   * made before it returned. A failed call leaves a buffer as it was, so only this tells it from a result.
   */
  async checked<Result>(work: () => Promise<Result>): Promise<Result> {
    const scopes = ['out-of-memory', 'internal', 'validation'] as const;
    for (const scope of scopes) this.gpu.pushErrorScope(scope);
    const result = new Promise<Result>((resolve) => resolve(work()));
    const errors = scopes.map(() => this.gpu.popErrorScope().catch(() => null));
    const [outcome] = await Promise.allSettled([result]);
    const [invalid, internal, exhausted] = await Promise.all(errors);
    if (exhausted)
      throw new OcellusError('OUT_OF_MEMORY', `the GPU has too little memory for this model: ${exhausted.message}`);
    if (this.loss !== undefined) throw new OcellusError('BACKEND_UNAVAILABLE', `the GPU device was lost: ${this.loss}`);
    const fault = invalid ?? internal;
    if (fault) throw new OcellusError('BACKEND_UNAVAILABLE', `the GPU failed: ${fault.message}`);
    if (outcome.status === 'fulfilled') return outcome.value;
    const cause: unknown = outcome.reason;
    throw cause instanceof OcellusError
      ? cause
      : new OcellusError('BACKEND_UNAVAILABLE', `the GPU failed: ${messageOf(cause)}`, { cause });
  }
}

async function open(source: GpuAccess['source']): Promise<Device> {
  if (!('requestAdapter' in source)) return new Device(source);
  try {
    // An adapter gives only one device.
    const adapter = await requestAdapter(source);
    if (!adapter) throw new Error('there is no adapter');
    const largest = (limit: 'maxBufferSize' | 'maxStorageBufferBindingSize'): Record<string, number> => ({
      [limit]: Math.min(adapter.limits[limit], MAX_BUFFER_BYTES),
    });
    return new Device(
      await adapter.requestDevice({
        requiredFeatures: OPTIONAL_FEATURES.filter((feature) => adapter.features.has(feature)),
        requiredLimits: { ...largest('maxBufferSize'), ...largest('maxStorageBufferBindingSize') },
      }),
    );
  } catch (cause) {
    devices.delete(source);
    throw new OcellusError('BACKEND_UNAVAILABLE', `no GPU device could be had: ${messageOf(cause)}`, { cause });
  }
}

/** One device for each source. One that was lost is replaced, unless it is the caller's. */
export async function deviceOf(source: GpuAccess['source']): Promise<Device> {
  const known = devices.get(source);
  const device = known && (await known);
  if (device && device.loss === undefined) return device;
  if (device && !('requestAdapter' in source))
    throw new OcellusError('BACKEND_UNAVAILABLE', `the GPU device was lost: ${device.loss}`);
  // Another session may have asked meanwhile.
  if (devices.get(source) === known) devices.set(source, open(source));
  return devices.get(source) ?? open(source);
}
