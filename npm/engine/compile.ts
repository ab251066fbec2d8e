// Fetches and compiles the wasm build, once for a page and all its workers.
import { readLocation } from '#host/io.js';

import { messageOf, OcellusError } from '../errors.js';
import { readSource } from '../source.js';
import { chooseBuild, wasmUrl, type Build } from './builds.js';

export interface CompiledEngine {
  build: Build;
  module: WebAssembly.Module;
}

let compiled: Promise<CompiledEngine> | undefined;

async function compileUrl(url: URL): Promise<WebAssembly.Module> {
  const source = await readLocation(url);
  if (!ArrayBuffer.isView(source) && source.ok && source.headers.get('content-type') === 'application/wasm') {
    return WebAssembly.compileStreaming(source);
  }
  const bytes = ArrayBuffer.isView(source) ? source : await readSource(source);
  if (new TextDecoder().decode(bytes.subarray(0, 64)).trimStart().startsWith('<')) {
    throw new Error("the server sent an HTML page; it must serve the package's .wasm files");
  }
  return WebAssembly.compile(bytes);
}

export async function compileBuild(build?: Build): Promise<CompiledEngine> {
  build ??= chooseBuild();
  const url = wasmUrl(build);
  try {
    return { build, module: await compileUrl(url) };
  } catch (error) {
    if (error instanceof OcellusError) throw error;
    throw new OcellusError('LOAD_FAILED', `could not load ${url.href}: ${messageOf(error)}`, { cause: error });
  }
}

/** After a failure, the next call tries again. */
export function compileEngine(): Promise<CompiledEngine> {
  return (compiled ??= compileBuild().catch((error: unknown) => {
    compiled = undefined;
    throw error;
  }));
}
