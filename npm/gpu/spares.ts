/** More than a camera loop ever has under way. */
const MAX_SPARES = 8;

/** Buffers that serve one call each, kept so that a steady loop makes none. */
export class Spares {
  /** Absent once closed. */
  #kept: GPUBuffer[] | undefined = [];

  constructor(private readonly gpu: GPUDevice) {}

  take(size: number, usage: number): GPUBuffer {
    const position = this.#kept?.findIndex((buffer) => buffer.size === size && buffer.usage === usage) ?? -1;
    return (position >= 0 && this.#kept?.splice(position, 1)[0]) || this.gpu.createBuffer({ size, usage });
  }

  /** For a buffer that is known to work. */
  give(buffer: GPUBuffer): void {
    if (!this.#kept) buffer.destroy();
    else if (this.#kept.push(buffer) > MAX_SPARES) this.#kept.shift()?.destroy();
  }

  close(): void {
    for (const buffer of this.#kept ?? []) buffer.destroy();
    this.#kept = undefined;
  }
}
