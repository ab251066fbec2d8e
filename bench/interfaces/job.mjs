// What each other way of calling Ocellus adds to a call on the calling thread.
import { networksOf } from '../suites/index.mjs';
import { timeInterleaved } from '../timing.mjs';

/** @import { Format, Host, InterfaceResults, Job, ModelFile } from '../types.js' */

const FRAME = /** @type {const} */ ({ format: 'NV12', codedWidth: 1280, codedHeight: 720, timestamp: 0 });

/**
 * @param {Host} host
 * @param {Job} job
 * @returns {Promise<InterfaceResults>}
 */
export async function runInterfaceJob(host, job) {
  const { threads, rounds } = job;
  const [{ load }, ort] = [await host.importOcellus(), await host.importOcellus('-ort')];
  const planes = new Uint8Array(1280 * 720 * 1.5).map((_, i) => 128 + 90 * Math.sin(i / 70));
  const frame = typeof VideoFrame === 'undefined' ? undefined : new VideoFrame(planes, FRAME);
  /** @type {InterfaceResults['calls']} */
  const calls = [];
  for (const network of networksOf(job).filter(({ name }) => job.names.includes(name))) {
    const { name, group, files } = network;
    host.progress(name);
    const [[format, file]] = /** @type {[Format, ModelFile][]} */ (Object.entries(files));
    const [bytes, inputs] = [await host.read(file), await network.inputs(format, host)];
    const [direct, remote] = await Promise.all(
      [false, true].map((worker) => load(bytes, { backend: 'cpu', threads, worker })),
    );
    const session = await ort.InferenceSession.create(bytes, {
      executionProviders: ['wasm'],
      intraOpNumThreads: threads,
    });
    const feeds = () =>
      Object.fromEntries(Object.entries(inputs).map(([key, { data, shape }]) => [key, new ort.Tensor(data, shape)]));

    /** @type {(way: string, plain: () => Promise<unknown>, other: () => Promise<unknown>) => Promise<void>} */
    const compare = async (way, plain, other) => {
      const [plainMs, ms] = await timeInterleaved([plain, other], rounds);
      calls.push({ name, way, plainMs, ms });
    };
    if (group === 'Camera') {
      if (frame)
        await compare(
          'A 720p frame, in a worker',
          () => direct.runImage(frame),
          () => remote.runImage(frame),
        );
      await compare(
        'Tensors, in a worker',
        () => direct.run(inputs),
        () => remote.run(inputs),
      );
    }
    // In a page, `ocellus/ort` uses the worker as `load` does.
    await compare(
      'ocellus/ort',
      () => (frame ? remote : direct).run(inputs),
      () => session.run(feeds()),
    );
    await Promise.all([direct.dispose(), remote.dispose(), session.release()]);
  }
  frame?.close();
  return { calls };
}
