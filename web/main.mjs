import { load } from 'ocellus';

import { decodeFaces, IMAGE_OPTIONS } from '../examples/blazeface.mjs';

const picker = /** @type {HTMLInputElement} */ (document.querySelector('input'));
const status = /** @type {HTMLElement} */ (document.querySelector('[role=status]'));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const session = load('../node_modules/@mediapipe/face_detection/face_detection_short_range.tflite');

/**
 * @param {ImageBitmap} picture
 * @param {import('../examples/blazeface.mjs').Face[]} faces
 */
function draw(picture, faces) {
  Object.assign(canvas, { width: picture.width, height: picture.height, hidden: false });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.drawImage(picture, 0, 0);
  context.strokeStyle = '#00e676';
  context.lineWidth = Math.max(picture.width, picture.height) / 160;
  for (const { box } of faces) context.strokeRect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
}

/** @param {File} file */
async function show(file) {
  const picture = await createImageBitmap(file);
  try {
    const { outputs, transform } = await (await session).runImage(picture, IMAGE_OPTIONS);
    const faces = await decodeFaces(outputs, transform);
    draw(picture, faces);
    status.textContent = `${faces.length} ${faces.length === 1 ? 'face' : 'faces'}`;
  } finally {
    picture.close();
  }
}

/** @param {Error} error */
function report(error) {
  status.textContent = error.message;
}

session.catch(report);
picker.addEventListener('change', () => {
  if (picker.files?.[0]) show(picker.files[0]).catch(report);
});
