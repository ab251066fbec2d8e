// Tells when speech starts and ends in a stream of sound, with Silero VAD 5. Each run hands its state to the next.
// Standard input is 16 kHz mono, as signed 16-bit little-endian samples.
//
//   arecord -q -t raw -f S16_LE -r 16000 | node examples/voice.mjs silero_vad.onnx
import { load } from 'ocellus';

const RATE = 16000;
const CHUNK = 512;
/** The model also sees so many samples before each chunk. */
const CONTEXT = 64;
/** Quiet chunks that end an utterance: half a second. */
const PAUSE = 16;

const session = await load(process.argv[2]);
const input = { data: new Float32Array(CONTEXT + CHUNK), shape: [1, CONTEXT + CHUNK] };
/** @type {import('ocellus').TensorLike} */
let state = { data: new Float32Array(2 * 128), shape: [2, 1, 128] };
let pending = Buffer.alloc(0);
let [chunks, quiet] = [0, PAUSE];
const report = (/** @type {string} */ event, /** @type {number} */ chunk) =>
  console.log(`${((chunk * CHUNK) / RATE).toFixed(2)} s  ${event}`);

for await (const bytes of process.stdin) {
  for (
    pending = Buffer.concat([pending, bytes]);
    pending.length >= 2 * CHUNK;
    pending = pending.subarray(2 * CHUNK), chunks++
  ) {
    input.data.copyWithin(0, CHUNK);
    for (let i = 0; i < CHUNK; i++) input.data[CONTEXT + i] = pending.readInt16LE(2 * i) / 32768;
    const { output, stateN } = await session.run({ input, state, sr: { data: [RATE], shape: [] } });
    state = stateN;
    const isSpeech = output.at(0, 0) > 0.5;
    if (isSpeech && quiet >= PAUSE) report('speech', chunks);
    quiet = isSpeech ? 0 : quiet + 1;
    if (quiet === PAUSE) report('silence', chunks + 1 - PAUSE);
  }
}
