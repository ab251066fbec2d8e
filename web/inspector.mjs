// Inspects and profiles a visitor's own model.
import { load } from 'ocellus';
import { madeUpInput } from 'ocellus/inspect';

import { byId, element, setText } from './dom.mjs';

/** @import { Session, TensorInfo } from 'ocellus' */

const SHOWN_ROWS = 10;
const TYPICAL_SIDE = 320;
const TYPICAL_LENGTH = 32;

/** @type {Session | undefined} */
let current;
/** Models are taken one after the other. */
let queue = Promise.resolve();

/** @type {(caption: string, header: string[], rows: (Node | string)[][]) => HTMLTableElement[]} */
function table(caption, header, rows) {
  const row = (/** @type {'th' | 'td'} */ tag, /** @type {(Node | string)[]} */ cells) =>
    element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  if (rows.length === 0) return [];
  return [
    element('table', {}, element('caption', {}, caption), row('th', header), ...rows.map((cells) => row('td', cells))),
  ];
}

/** @type {(caption: string, tensors: readonly TensorInfo[]) => HTMLTableElement[]} */
const tensorTable = (caption, tensors) =>
  table(
    caption,
    ['Name', 'Type', 'Shape'],
    tensors.map(({ name, dtype, shape }) => [name, dtype, shape.map((size) => (size < 0 ? '?' : size)).join(' × ')]),
  );

/** @type {(caption: string, times: [string, number][], total: number) => HTMLTableElement[]} */
function timeTable(caption, times, total) {
  const longest = times.sort(([, a], [, b]) => b - a).slice(0, SHOWN_ROWS);
  const share = (/** @type {number} */ ms) =>
    element('meter', { value: ms / (total || 1), ariaLabel: 'Share of the time' });
  return table(
    caption,
    ['Name', 'Time', 'Share'],
    longest.map(([name, ms]) => [name.slice(0, 80), `${ms.toFixed(2)} ms`, share(ms)]),
  );
}

/** @param {TensorInfo} input */
const guessShape = ({ shape }) =>
  shape.map((size, axis) => (size >= 0 ? size : axis === 0 ? 1 : shape.length === 4 ? TYPICAL_SIDE : TYPICAL_LENGTH));

/** @type {(session: Session, name: string, shapes: number[][]) => Promise<void>} */
async function profile(session, name, shapes) {
  const { inputs, outputs, info } = session;
  const facts = [...tensorTable('Inputs', inputs), ...tensorTable('Outputs', outputs)];
  byId('report').replaceChildren(...facts);
  setText('verdict', `Timing ${name}…`);
  const values = Object.fromEntries(inputs.map((input, i) => [input.name, madeUpInput(input, shapes[i])]));
  // The first profile is of kernels that are still being optimised.
  await session.profile(values);
  const { steps } = await session.profile(values);
  const total = steps.reduce((sum, { ms }) => sum + ms, 0);
  const kernels = new Map();
  for (const { kernel, ms } of steps) kernels.set(kernel, (kernels.get(kernel) ?? 0) + ms);
  byId('report').append(
    ...timeTable('By kernel', [...kernels], total),
    ...timeTable(
      'The slowest steps',
      steps.map(({ nodes, kernel, ms }) => [nodes[0] ?? kernel, ms]),
      total,
    ),
  );
  const where = info.backend === 'cpu' ? 'the CPU' : 'WebGPU';
  setText(
    'verdict',
    [`${name} runs in ${total.toFixed(2)} ms on ${where}, in ${steps.length} steps.`, ...info.notes].join('\n'),
  );
}

/** @param {() => Promise<void>} work */
function inTurn(work) {
  queue = queue.then(work).catch((/** @type {Error} */ error) => setText('verdict', error.message));
}

/** @type {(session: Session, name: string) => void} */
function offerShapes(session, name) {
  const fields = session.inputs.map((input) =>
    element('input', { value: guessShape(input).join(', '), pattern: '[\\d,\\s]*' }),
  );
  const form = byId('shapes');
  const open = session.inputs.flatMap((input, i) =>
    input.shape.includes(-1) ? [element('label', {}, `Shape of ${input.name}`, fields[i])] : [],
  );
  form.replaceChildren(...open, element('button', {}, 'Time it again'));
  form.hidden = open.length === 0;
  form.onsubmit = (event) => {
    event.preventDefault();
    inTurn(() =>
      profile(
        session,
        name,
        fields.map(({ value }) => (value.match(/\d+/g) ?? []).map(Number)),
      ),
    );
  };
}

/**
 * @param {File[]} files A model, and any weight files.
 * @param {'cpu' | 'webgpu'} backend
 */
export function inspect(files, backend) {
  const model = files.find(({ name }) => /\.(onnx|tflite|mnn)$/i.test(name)) ?? files[0];
  if (!model) return;
  inTurn(async () => {
    await current?.dispose();
    byId('report').replaceChildren();
    byId('shapes').hidden = true;
    setText('verdict', `Loading ${model.name}…`);
    const weights = Object.fromEntries(files.filter((file) => file !== model).map((file) => [file.name, file]));
    current = await load(model, { backend, weights });
    offerShapes(current, model.name);
    await profile(current, model.name, current.inputs.map(guessShape));
  });
}
