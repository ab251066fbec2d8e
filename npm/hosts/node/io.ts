import { readFile } from 'node:fs/promises';
import path from 'node:path';

export { availableParallelism as cores } from 'node:os';

export const isPageThread = (): boolean => false;

export const v8Version = (): number => parseFloat(process.versions.v8);

export const canShareMemory = (): boolean => true;

/** On Node 20, the package `webgpu` ends the process when it is given a view of shared memory. */
export const gpuReadsSharedMemory = (): boolean => parseInt(process.versions.node) >= 26;

/** In rendering on a server, Next.js turns a file's URL into a page's address, but keeps the module's own true. */
export function packageFile(bundled: URL, name: string): URL {
  const { url } = import.meta;
  return bundled.protocol === 'file:' ? bundled : new URL(name, url);
}

export function locationBeside(location: string, segments: string[]): string | URL {
  if (!/^(https?|file):/i.test(location)) return path.join(path.dirname(location), ...segments);
  return new URL(segments.map(encodeURIComponent).join('/'), location);
}

/** Anything that is not a URL is a file path. */
export async function readLocation(
  location: string | URL,
  signal?: AbortSignal,
): Promise<Uint8Array<ArrayBuffer> | Response> {
  const text = String(location);
  if (/^(https?|data|blob):/i.test(text)) return fetch(text, { signal });
  const file = await readFile(/^file:/i.test(text) ? new URL(text) : text, { signal });
  // A small file may be part of a pool, which must not be transferred to a worker.
  return file.byteLength === file.buffer.byteLength ? new Uint8Array(file.buffer) : new Uint8Array(file);
}
