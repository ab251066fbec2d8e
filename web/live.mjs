// Runs both models on the camera, or on the sample picture.
import { load } from 'ocellus';

import { decodeFaces, IMAGE_OPTIONS } from '../examples/blazeface.mjs';
import { byId, element, setText } from './dom.mjs';
import { Painter } from './painter.mjs';
import { Timings } from './timings.mjs';

/** @import { Session } from 'ocellus' */
/** @typedef {{ faces: Session, person: Session }} Models */

/** Enough to fill the chart. */
const SAMPLE_RUNS = 64;

const painter = new Painter(byId('view'));
const timings = new Timings();
const sample = fetch('sample.png').then(async (response) => createImageBitmap(await response.blob()));

/** @type {Map<string, Promise<Models>>} */
const loaded = new Map();

/** @param {'cpu' | 'webgpu'} backend */
export function modelsOn(backend) {
  const open = (/** @type {string} */ file) => load(new URL(file, location.href), { backend });
  const models =
    loaded.get(backend) ??
    Promise.all([open('faces.tflite'), open('person.tflite')]).then(([faces, person]) => ({ faces, person }));
  loaded.set(backend, models);
  models.catch(() => loaded.delete(backend));
  return models;
}

const isOn = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id)).checked;

/**
 * @param {Models} models
 * @param {VideoFrame | ImageBitmap} picture
 * @param {import('ocellus').ImageResult} detection
 * @param {number} start When the detection began.
 * @param {AbortSignal} signal
 */
async function finishFrame({ person }, picture, { outputs, transform }, start, signal) {
  const faces = await decodeFaces(outputs, transform);
  const detected = performance.now();
  const mask = isOn('blur') ? (await person.runImage(picture)).outputs[person.outputs[0].name] : undefined;
  const segmented = performance.now();
  signal.throwIfAborted();
  painter.draw(picture, isOn('boxes') ? faces : [], mask);
  return {
    found: `${faces.length} ${faces.length === 1 ? 'face' : 'faces'}`,
    times: [detected - start, segmented - detected, performance.now() - segmented],
  };
}

/**
 * @param {Models} models
 * @param {string} reason Why it is the sample, for the status.
 * @param {AbortSignal} signal
 */
export async function showSample(models, reason, signal) {
  const picture = await sample;
  timings.clear();
  for (let run = 1; run <= SAMPLE_RUNS; run++) {
    const start = performance.now();
    const { found, times } = await finishFrame(
      models,
      picture,
      await models.faces.runImage(picture, IMAGE_OPTIONS),
      start,
      signal,
    );
    setText('status', `${reason}${found} in the sample picture`);
    timings.add(times, run === SAMPLE_RUNS);
  }
}

/**
 * Ends when the camera does.
 * @param {Models} models
 * @param {MediaStream} camera
 * @param {AbortSignal} signal
 */
export async function showCamera(models, camera, signal) {
  const video = element('video', { srcObject: camera, muted: true, playsInline: true });
  await video.play();
  timings.clear();
  try {
    // `stream` would be shorter, but would count the wait for a frame as part of the first stage.
    while (await nextFrame(video, camera, signal)) {
      const frame = typeof VideoFrame === 'undefined' ? await createImageBitmap(video) : new VideoFrame(video);
      try {
        const start = performance.now();
        const { found, times } = await finishFrame(
          models,
          frame,
          await models.faces.runImage(frame, IMAGE_OPTIONS),
          start,
          signal,
        );
        setText('status', `${found} on camera`);
        timings.add(times, false);
      } finally {
        frame.close();
      }
    }
  } finally {
    video.srcObject = null;
  }
}

/** @type {(video: HTMLVideoElement, camera: MediaStream, signal: AbortSignal) => Promise<boolean>} */
async function nextFrame(video, camera, signal) {
  const POLL_MS = 500;
  await new Promise((resolve) => {
    video.requestVideoFrameCallback(resolve);
    setTimeout(resolve, POLL_MS);
  });
  signal.throwIfAborted();
  return camera.active;
}
