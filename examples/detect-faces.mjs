// Finds the faces in a photograph, prints them, and writes a picture with their boxes.
//
//   node examples/detect-faces.mjs PHOTO [OUTPUT]
import { load, OcellusError } from 'ocellus';
import sharp from 'sharp';

import { decodeFaces, IMAGE_OPTIONS } from './blazeface.mjs';

const MODEL = import.meta.resolve('@mediapipe/face_detection/face_detection_short_range.tflite');

/**
 * @param {string} photo
 * @param {import('./blazeface.mjs').Face[]} faces
 * @param {string} output
 */
async function drawBoxes(photo, faces, output) {
  const { width, height } = (await sharp(photo).metadata()).autoOrient;
  const boxes = faces.map(
    ({ box: [left, top, right, bottom] }) => `<path d="M${left} ${top}H${right}V${bottom}H${left}Z"/>`,
  );
  const style = `fill="none" stroke="#00e676" stroke-width="${Math.max(width, height) / 160}"`;
  const overlay = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" ${style}>${boxes.join('')}</svg>`;
  await sharp(photo)
    .autoOrient()
    .composite([{ input: Buffer.from(overlay) }])
    .toFile(output);
}

const [photo, output = 'faces.png'] = process.argv.slice(2);
try {
  if (!photo) throw new OcellusError('INVALID_INPUT', 'usage: detect-faces.mjs PHOTO [OUTPUT]');
  const session = await load(MODEL);
  const { outputs, transform } = await session.runImage(photo, IMAGE_OPTIONS);
  const faces = await decodeFaces(outputs, transform);

  console.log(`${faces.length} ${faces.length === 1 ? 'face' : 'faces'} in ${photo}`);
  for (const { score, box } of faces) {
    const [left, top, right, bottom] = box.map(Math.round);
    console.log(`  score ${score.toFixed(2)}  from (${left}, ${top}) to (${right}, ${bottom})`);
  }
  await drawBoxes(photo, faces, output);
  console.log(`Wrote ${output}`);
} catch (error) {
  if (!(error instanceof OcellusError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
