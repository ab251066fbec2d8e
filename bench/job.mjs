// The measurements themselves. This file and its imports run both in a page and in Node.
import { checkAgreement } from './agreement.mjs';
import { startLiteRtOnGpu, startOnnxRuntimeOnGpu } from './engines/gpu-peers.mjs';
import { startLiteRt } from './engines/litert.mjs';
import { startOcellus } from './engines/ocellus.mjs';
import { startOnnxRuntime } from './engines/onnxruntime.mjs';
import { runImageJob } from './images/job.mjs';
import { runInterfaceJob } from './interfaces/job.mjs';
import { runStartJob } from './start/job.mjs';
import { median } from './statistics.mjs';
import { networksOf } from './suites/index.mjs';
import { STARTER } from './suites/networks.mjs';
import { QUICK_PACE, timeInterleaved, warmUp } from './timing.mjs';

/** @import { Engine, Format, Host, Inputs, Job, Network, NetworkResult, Runner, Timing } from './types.js' */

/** @typedef {{ engine: Engine, runner: Runner, inputs: Inputs, timing: Timing }} Contender One engine on one file. */

/**
 * The format whose peer gives the expected outputs. An .mnn file is converted from the .onnx one. The .tflite file of
 * the same network cannot stand in, as it pads differently.
 * @type {Record<Format, Format>}
 */
const CHECKED_AGAINST = { onnx: 'onnx', tflite: 'tflite', mnn: 'onnx' };

/**
 * @param {Host} host
 * @param {Job} job
 */
export async function runJob(host, job) {
  if (job.suite === 'interfaces') return runInterfaceJob(host, job);
  if (job.suite === 'start') return runStartJob(host, job);
  return job.suite === 'images' ? runImageJob(host, job) : { networks: await runNetworks(host, job) };
}

/**
 * A network that fails is reported as such, and the others still run.
 * @param {Host} host
 * @param {Job} job
 * @returns {Promise<NetworkResult[]>}
 */
async function runNetworks(host, job) {
  const ocellus = await startOcellus(host, job.threads, job.backend);
  /** @type {Partial<Record<Format, Engine>>} */
  const peerByFormat = job.profile ? {} : await startPeers(host, job);
  const onGpu = job.backend === 'webgpu';
  for (const engine of onGpu ? [ocellus, peerByFormat.onnx] : [])
    await (await engine?.load(await host.read(STARTER)))?.dispose();
  const results = [];
  for (const network of networksOf(job).filter(({ name }) => job.names.includes(name))) {
    host.progress(network.name);
    const { name, group } = network;
    /** @type {Contender[]} */
    const ours = [];
    /** @type {Contender[]} */
    const peers = [];
    try {
      for (const format of /** @type {Format[]} */ (Object.keys(network.files))) {
        ours.push(await loadContender(host, ocellus, network, format, onGpu));
        const peer = peerByFormat[format];
        if (peer) peers.push(await loadContender(host, peer, network, format, onGpu));
      }
      await (job.profile ? warmUp(ours.map(callOf)) : compare(host, job, network, ours, peers));
      for (const contender of job.suite === 'primitives' && !job.profile ? [] : ours)
        await recordSteps(contender, job.profile ? job.rounds : 1);
      results.push({ name, group, ours: ours.map(({ timing }) => timing), peers: peers.map(({ timing }) => timing) });
    } catch (error) {
      host.progress(`FAILED: ${error}`);
      results.push({ name, group, ours: [], peers: [], failure: String(error) });
    } finally {
      for (const { runner } of [...ours, ...peers]) await runner.dispose();
    }
  }
  return results;
}

/**
 * @param {Host} host
 * @param {Job} job
 * @returns {Promise<Partial<Record<Format, Engine>>>}
 */
async function startPeers(host, { backend, threads }) {
  if (backend === 'webgpu') return { tflite: await startLiteRtOnGpu(host), onnx: await startOnnxRuntimeOnGpu() };
  return { tflite: await startLiteRt(host, threads), onnx: await startOnnxRuntime(threads) };
}

/**
 * @param {Host} host
 * @param {Engine} engine
 * @param {Network} network
 * @param {Format} format
 * @param {boolean} isCold Whether to time the load and the first run.
 * @returns {Promise<Contender>}
 */
async function loadContender(host, engine, network, format, isCold) {
  const file = network.files[format];
  if (!file) throw new Error(`${network.name} has no .${format} file`);
  const [bytes, inputs] = [await host.read(file), await network.inputs(format, host)];
  const start = performance.now();
  const runner = await engine.load(bytes, network);
  const coldMs = isCold ? await runner.run(inputs).then(() => performance.now() - start) : undefined;
  const notes = engine.limitation ? [engine.limitation] : runner.notes;
  return { engine, runner, inputs, timing: { engine: engine.name, format, notes, coldMs } };
}

/** @param {Contender} contender */
function callOf({ runner, inputs }) {
  return () => runner.run(inputs);
}

/**
 * Checks our outputs, then times everyone.
 * @param {Host} host
 * @param {Job} job
 * @param {Network} network
 * @param {Contender[]} ours
 * @param {Contender[]} peers
 */
async function compare(host, { suite, threads, rounds }, { check, tolerance }, ours, peers) {
  for (const contender of ours) {
    const { format } = contender.timing;
    const peer = peers.find(({ timing }) => timing.format === CHECKED_AGAINST[format]);
    if (!peer) throw new Error(`No peer can check the .${format} file`);
    const comparison = `Ocellus on .${format} against ${peer.engine.name}`;
    const outputs = await callOf(contender)();
    contender.timing.error = check
      ? await check(outputs, host)
      : checkAgreement(outputs, await callOf(peer)(), comparison, tolerance);
  }
  const timed = [...ours, ...peers].filter(({ engine }) => !engine.limitation);
  const medians = await timeInterleaved(
    timed.map(callOf),
    rounds,
    suite === 'primitives' && threads === 1 ? QUICK_PACE : undefined,
  );
  for (const [index, { timing }] of timed.entries()) timing.ms = medians[index];
}

/**
 * Stores the steps of a run, each with its median time.
 * @param {Contender} contender
 * @param {number} runs
 */
async function recordSteps({ runner, inputs, timing }, runs) {
  /** @type {import('./types.js').Step[][]} */
  const profiles = [];
  while (profiles.length < runs) profiles.push((await runner.profile?.(inputs)) ?? []);
  timing.steps = profiles[0].map((step, index) => ({ ...step, ms: median(profiles.map((steps) => steps[index].ms)) }));
}
