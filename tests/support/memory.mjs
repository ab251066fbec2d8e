import { jest } from '@jest/globals';

/** A second copy of the package, with an engine of its own whose memory ends at `maximum` pages. */
export async function isolatedEngine(maximum = 65536) {
  let memory;
  let ocellus;
  const { Memory } = WebAssembly;
  WebAssembly.Memory = function (limits) {
    return (memory = new Memory({ ...limits, maximum }));
  };
  try {
    await jest.isolateModulesAsync(async () => (ocellus = await import('ocellus')));
    await ocellus.softmax([0]);
  } finally {
    WebAssembly.Memory = Memory;
  }
  return { ...ocellus, heapBytes: () => memory.buffer.byteLength };
}
