// Finds out whether there is a GPU to run on.
import { OcellusError } from '../errors.js';
import type { GpuSettings } from './records.js';

export interface GpuOptions {
  backend?: 'auto' | 'cpu' | 'webgpu';
  precision?: 'float32' | 'float16';
  gpu?: GPU;
  device?: GPUDevice;
}

export interface GpuAccess {
  settings: GpuSettings;
  /** The caller's device, or where to get one. */
  source: GPUDevice | GPU;
  notes: string[];
}

/** Shaders index with 32 bits, and the engine's memory could not feed more. */
export const MAX_BUFFER_BYTES = 2 ** 30;

/** Dawn in Node does not mark SwiftShader or lavapipe as a fallback. */
function isSoftware({ isFallbackAdapter, architecture, description, device }: GPUAdapterInfo): boolean {
  return (
    isFallbackAdapter ||
    /swiftshader|llvmpipe|lavapipe|software|basic render/i.test([architecture, description, device].join())
  );
}

export const requestAdapter = async (gpu: GPU): Promise<GPUAdapter | null> =>
  gpu.requestAdapter({ powerPreference: 'high-performance' }).catch(() => null);

/** An adapter is only asked what it offers, so all loads can share one. */
const adapters = /* @__PURE__ */ new WeakMap<GPU, Promise<GPUAdapter | null>>();

async function adapterOf(gpu: GPU): Promise<GPUAdapter | null> {
  if (!adapters.has(gpu)) adapters.set(gpu, requestAdapter(gpu));
  const adapter = await adapters.get(gpu);
  if (!adapter) adapters.delete(gpu);
  return adapter ?? null;
}

/** Nothing if the model is to run on the CPU. Asking for an adapter can wake a GPU, so `gains` is asked first. */
export async function findGpu(
  { backend = 'auto', precision, device, ...given }: GpuOptions,
  gains: () => boolean,
): Promise<GpuAccess | undefined> {
  const gpu = given.gpu ?? (globalThis.navigator as Partial<Navigator> | undefined)?.gpu;
  if (backend === 'cpu' || (backend === 'auto' && !((device ?? gpu) && gains()))) return undefined;
  const offer = device ?? (gpu && (await adapterOf(gpu)));
  if (!offer) {
    if (backend === 'auto') return undefined;
    throw new OcellusError(
      'BACKEND_UNAVAILABLE',
      gpu
        ? "WebGPU has no adapter here; use backend: 'auto' to run on the CPU where there is none"
        : "there is no navigator.gpu. A page needs HTTPS and a browser with WebGPU; in Node, pass the option 'gpu' from the package 'webgpu'",
    );
  }
  // Compatibility mode has half of this by default.
  if (Math.min(offer.limits.maxComputeInvocationsPerWorkgroup, offer.limits.maxComputeWorkgroupSizeX) < 256) {
    if (backend === 'auto') return undefined;
    throw new OcellusError(
      'BACKEND_UNAVAILABLE',
      'the device must allow 256 in maxComputeInvocationsPerWorkgroup and maxComputeWorkgroupSizeX',
    );
  }
  const info = ('adapterInfo' in offer ? offer.adapterInfo : offer.info) as GPUAdapterInfo | undefined;
  const software = info !== undefined && isSoftware(info);
  if (software && backend === 'auto') return undefined;

  const float16 = precision === 'float16' && offer.features.has('shader-f16');
  const notes = software ? ['The WebGPU adapter is software, and slower than the CPU backend.'] : [];
  if (precision === 'float16' && !float16) notes.push("The GPU lacks 'shader-f16', so the precision is float32.");
  const { maxStorageBufferBindingSize, maxBufferSize } = offer.limits;
  const maxBufferBytes = Math.min(maxStorageBufferBindingSize, maxBufferSize, MAX_BUFFER_BYTES) & ~15;
  return {
    settings: { maxBufferBytes, float16 },
    source: device ?? (gpu as GPU),
    notes,
  };
}
