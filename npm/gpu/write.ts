// Writes to a buffer from memory that may be shared, as the engine's is.
import { gpuReadsSharedMemory } from '#host/io.js';

import { classOf } from '../checks.js';

const CHUNK_BYTES = 1 << 20;
let chunk: Uint8Array<ArrayBuffer> | undefined;

export function writeBuffer({ queue }: GPUDevice, target: GPUBuffer, offset: number, data: ArrayBufferView): void {
  const bytes = new Uint8Array(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength);
  if (gpuReadsSharedMemory() || classOf(data.buffer) !== 'SharedArrayBuffer')
    return void queue.writeBuffer(target, offset, bytes);
  chunk ??= new Uint8Array(CHUNK_BYTES);
  for (let done = 0; done < bytes.length; done += CHUNK_BYTES) {
    const part = bytes.subarray(done, done + CHUNK_BYTES);
    chunk.set(part);
    queue.writeBuffer(target, offset + done, chunk, 0, part.length);
  }
}
