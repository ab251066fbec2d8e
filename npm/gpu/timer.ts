import { COPY_DST, COPY_SRC, MAP_READ, QUERY_RESOLVE } from './usage.js';

/** WebGPU's limit for one set. */
const MAX_QUERIES = 4096;

/** Runs `submit` with two timestamps for each of its dispatches, and gives their milliseconds: zeros where the device cannot. */
export async function timeDispatches(
  gpu: GPUDevice,
  dispatches: number,
  submit: (timestamps?: GPUQuerySet) => Promise<unknown>,
): Promise<number[]> {
  const count = 2 * dispatches;
  if (!gpu.features.has('timestamp-query') || count > MAX_QUERIES) {
    await submit();
    return Array<number>(dispatches).fill(0);
  }
  const queries = gpu.createQuerySet({ type: 'timestamp', count });
  const resolved = gpu.createBuffer({ size: 8 * count, usage: QUERY_RESOLVE | COPY_SRC });
  const readable = gpu.createBuffer({ size: 8 * count, usage: MAP_READ | COPY_DST });
  try {
    const done = submit(queries);
    const encoder = gpu.createCommandEncoder();
    encoder.resolveQuerySet(queries, 0, count, resolved, 0);
    encoder.copyBufferToBuffer(resolved, 0, readable, 0, 8 * count);
    gpu.queue.submit([encoder.finish()]);
    await Promise.all([done, readable.mapAsync(MAP_READ)]);
    const times = new BigInt64Array(readable.getMappedRange());
    return Array.from(
      { length: dispatches },
      (_, i) => Math.max(Number((times[2 * i + 1] ?? 0n) - (times[2 * i] ?? 0n)), 0) / 1e6,
    );
  } finally {
    for (const resource of [queries, resolved, readable]) resource.destroy();
  }
}
