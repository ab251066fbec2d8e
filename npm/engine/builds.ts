// The four wasm builds, and the probes that pick one.
import { canShareMemory, packageFile } from '#host/io.js';

import { OcellusError } from '../errors.js';
import type { NativeFactory } from './native.js';

export interface Build {
  relaxed: boolean;
  threads: boolean;
}

/** Whether a function with this body, which leaves a vector, is valid here. */
function accepts(...body: number[]): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const typeAndFunction = [1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0];
  return WebAssembly.validate(
    new Uint8Array([...header, ...typeAndFunction, 10, body.length + 4, 1, body.length + 2, 0, ...body, 0x0b]),
  );
}

export function chooseBuild(): Build {
  const zeros = [0x41, 0, 0xfd, 0x0f]; // i32.const 0, i8x16.splat
  const relaxedMultiplyAdd = [0xfd, 0x85, 0x02];
  if (typeof WebAssembly !== 'object' || !accepts(...zeros)) {
    throw new OcellusError(
      'BACKEND_UNAVAILABLE',
      'Ocellus needs WebAssembly with SIMD: Chrome 95, Firefox 114, Safari 16.4, Node 20 or later',
    );
  }
  return { relaxed: accepts(...zeros, ...zeros, ...zeros, ...relaxedMultiplyAdd), threads: canShareMemory() };
}

// The names are written out, since bundlers find files by these exact forms.

function bundledUrl({ relaxed, threads }: Build): URL {
  if (threads)
    return relaxed
      ? new URL('./relaxed-threads.wasm', import.meta.url)
      : new URL('./simd-threads.wasm', import.meta.url);
  return relaxed ? new URL('./relaxed.wasm', import.meta.url) : new URL('./simd.wasm', import.meta.url);
}

export const wasmUrl = (build: Build): URL =>
  packageFile(bundledUrl(build), `${build.relaxed ? 'relaxed' : 'simd'}${build.threads ? '-threads' : ''}.wasm`);

function importGlue({ relaxed, threads }: Build): Promise<{ default: NativeFactory }> {
  if (threads) return relaxed ? import('./relaxed-threads.glue.js') : import('./simd-threads.glue.js');
  return relaxed ? import('./relaxed.glue.js') : import('./simd.glue.js');
}

/** It may be started early, beside the compilation, and be awaited later or never. */
export function loadGlue(build = chooseBuild()): Promise<{ default: NativeFactory }> {
  const loading = importGlue(build);
  loading.catch(() => undefined);
  return loading;
}
