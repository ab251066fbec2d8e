// Arrays for the planes of video frames. A new one costs a page fault every 4 kB, which is several
// times the copy itself, so the last one is used again.

const lent = new WeakSet<object>();
let spare: WeakRef<Uint8Array> | undefined;

/** Its contents are arbitrary. */
export function takeFrameBytes(length: number): Uint8Array {
  const kept = spare?.deref();
  spare = undefined;
  const bytes = kept?.length === length ? kept : new Uint8Array(length);
  lent.add(bytes);
  return bytes;
}

/** For pixels that will not be read again. Any that `takeFrameBytes` did not give are left alone. */
export function releaseFrameBytes(bytes: Uint8Array | Uint8ClampedArray): void {
  if (lent.delete(bytes)) spare = new WeakRef(bytes as Uint8Array);
}
