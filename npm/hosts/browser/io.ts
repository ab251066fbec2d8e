export const cores = (): number => navigator.hardwareConcurrency || 1;

export const isPageThread = (): boolean => typeof document !== 'undefined';

/** Chrome 136 has V8 13.6. Other engines give 0. */
export const v8Version = (): number => Number(/Chrome\/(\d+)/.exec(navigator.userAgent)?.[1] ?? 0) / 10;

export const canShareMemory = (): boolean => globalThis.crossOriginIsolated && typeof SharedArrayBuffer !== 'undefined';

export const gpuReadsSharedMemory = (): boolean => true;

export const packageFile: (bundled: URL, name: string) => URL = (bundled) => bundled;

export function locationBeside(model: string, segments: string[]): string | URL {
  // A request resolves a relative URL as fetch does, in a page and in a worker.
  return new URL(segments.map(encodeURIComponent).join('/'), new Request(model).url);
}

export function readLocation(
  location: string | URL,
  signal?: AbortSignal,
): Promise<Uint8Array<ArrayBuffer> | Response> {
  return fetch(location, { signal });
}
