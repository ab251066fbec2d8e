export const cores = (): number => navigator.hardwareConcurrency || 1;

export const isPageThread = (): boolean => typeof document !== 'undefined';

/** Chrome 136 has V8 13.6. Other engines give 0. */
export const v8Version = (): number => Number(/Chrome\/(\d+)/.exec(navigator.userAgent)?.[1] ?? 0) / 10;

export const canShareMemory = (): boolean => globalThis.crossOriginIsolated && typeof SharedArrayBuffer !== 'undefined';

export function readLocation(
  location: string | URL,
  signal?: AbortSignal,
): Promise<Uint8Array<ArrayBuffer> | Response> {
  return fetch(location, { signal });
}
