// Boxes the faces on camera. `transform` takes the boxes from the model's letterboxed input back to the frame.
import { load } from 'ocellus';

import { decodeFaces, IMAGE_OPTIONS } from './blazeface.mjs';

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

const session = await load('../node_modules/@mediapipe/face_detection/face_detection_short_range.tflite');
const camera = await navigator.mediaDevices.getUserMedia({ video: true });

for await (const { outputs, transform, frame } of session.stream(camera, IMAGE_OPTIONS)) {
  const boxes = (await decodeFaces(outputs, transform)).map(({ box }) => box.map(Math.round));
  Object.assign(canvas, { width: frame.displayWidth, height: frame.displayHeight });
  context.drawImage(frame, 0, 0);
  Object.assign(context, { strokeStyle: 'lime', lineWidth: 3 });
  for (const [left, top, right, bottom] of boxes) context.strokeRect(left, top, right - left, bottom - top);
  output.value = JSON.stringify(boxes);
}
