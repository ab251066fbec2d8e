// `ocellus bench` and `ocellus profile`
import { writeFile } from 'node:fs/promises';

import { madeUpInput } from '../bundle.js';
import type { Session } from '../session.js';
import type { Inputs } from '../types.js';
import { numbersOf, positiveOf, UsageError, type Command } from './arguments.js';
import { readInputs, splitName } from './inputs.js';
import { showProgress, table, typeOf, type Report } from './output.js';

const DEFAULT_SECONDS = 2;
/** Until then, some kernels are still being optimised. */
const WARM_UP_MS = 300;
const SHOWN_STEPS = 15;

async function inputsOf(session: Session, command: Command): Promise<Inputs> {
  const { tensors, images } = await readInputs(session, command);
  if (images.length > 0) throw new UsageError(`${command.name} takes .npy files, not images`);
  const shapes = new Map(
    (command.options.shape ?? []).map((text) => {
      const [named, sizes] = splitName(text, session.inputs);
      if (!named && session.inputs.length !== 1)
        throw new UsageError(`--shape needs the name of an input before '${text}'`);
      return [named ?? session.inputs[0], numbersOf('shape', sizes)];
    }),
  );
  const missing = session.inputs.filter(({ name }) => !Object.hasOwn(tensors, name));
  const open = missing.find((info) => !shapes.has(info) && info.shape.includes(-1, 1));
  if (open) throw new UsageError(`the input '${open.name}' is ${typeOf(open)}; give its sizes with --shape`);
  return { ...tensors, ...Object.fromEntries(missing.map((info) => [info.name, madeUpInput(info, shapes.get(info))])) };
}

/** The milliseconds of each run, in ascending order. */
async function repeat(session: Session, inputs: Inputs, duration: number): Promise<number[]> {
  const times = [];
  const start = performance.now();
  for (let now = start, shown = 0; times.length === 0 || now < start + duration;) {
    if (now - start >= shown) showProgress(`Running: ${Math.round((100 * (shown += 250)) / (duration + 250))}%`);
    const before = performance.now();
    await session.run(inputs);
    times.push((now = performance.now()) - before);
  }
  return times.sort((a, b) => a - b);
}

const where = ({ info }: Session): string =>
  info.backend === 'cpu' ? `the CPU, ${info.threads} ${info.threads === 1 ? 'thread' : 'threads'}` : 'WebGPU';

export async function bench(session: Session, command: Command): Promise<Report> {
  const duration = 1000 * (positiveOf('seconds', command.options.seconds) ?? DEFAULT_SECONDS);
  const inputs = await inputsOf(session, command);
  const [first = NaN] = await repeat(session, inputs, 0);
  await repeat(session, inputs, WARM_UP_MS);
  const times = await repeat(session, inputs, duration);
  const at = (share: number): number => times[Math.floor(share * (times.length - 1))] as number;
  const ms = { median: at(0.5), fastest: at(0), p90: at(0.9), first };
  const { backend, threads, notes } = session.info;
  const rows = Object.entries(ms).map(([name, time]) => [name, `${time.toFixed(3)} ms`]);
  return {
    data: { backend, threads, runs: times.length, ms, notes },
    text: [`${times.length} runs on ${where(session)}`, table(rows), ...notes.map((note) => table([[note]]))].join(
      '\n',
    ),
  };
}

export async function profile(session: Session, command: Command): Promise<Report> {
  const inputs = await inputsOf(session, command);
  await repeat(session, inputs, WARM_UP_MS);
  const { steps, trace } = await session.profile(inputs);
  if (command.options.trace !== undefined) await writeFile(command.options.trace, JSON.stringify(trace));
  const total = steps.reduce((sum, { ms }) => sum + ms, 0);
  const kernels = new Map<string, number>();
  for (const { kernel, ms } of steps) kernels.set(kernel, (kernels.get(kernel) ?? 0) + ms);
  const ranked = (rows: [number, ...string[]][]): string =>
    table(
      rows
        .sort(([a], [b]) => b - a)
        .slice(0, SHOWN_STEPS)
        .map(([ms, ...rest]) => [`${ms.toFixed(3)} ms`, `${((100 * ms) / (total || 1)).toFixed(1)}%`, ...rest]),
    );
  const text = [
    `${total.toFixed(3)} ms in ${steps.length} steps on ${where(session)}`,
    `By kernel\n${ranked([...kernels].map(([kernel, ms]) => [ms, kernel]))}`,
    `The slowest steps\n${ranked(steps.map(({ ms, kernel, nodes }) => [ms, kernel, nodes.join(', ').slice(0, 70)]))}`,
  ];
  return { data: { ms: total, steps }, text: text.join('\n\n') };
}
