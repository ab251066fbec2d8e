export const cores = (): number => navigator.hardwareConcurrency || 1;

export const isPageThread = (): boolean => typeof document !== 'undefined';

export const canShareMemory = (): boolean => globalThis.crossOriginIsolated && typeof SharedArrayBuffer !== 'undefined';

export function readLocation(
  location: string | URL,
  signal?: AbortSignal,
): Promise<Uint8Array<ArrayBuffer> | Response> {
  return fetch(location, { signal });
}
