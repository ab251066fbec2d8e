// Chromium with a fake camera, which shows the sample photograph.
import path from 'node:path';

import sharp from 'sharp';

import { launchChromium } from '../../scripts/chromium.mjs';
import { PHOTO } from './photo.mjs';

/** The photograph is 512×512; the camera shows its top 480 rows, this far from the left of 640. */
export const LEFT = 64;

/** The film goes into the folder. */
export async function launchWithCamera(folder, flags = []) {
  const film = path.join(folder, 'camera.mjpeg');
  await sharp(PHOTO)
    .extract({ left: 0, top: 0, width: 512, height: 480 })
    .extend({ left: LEFT, right: LEFT })
    .jpeg({ quality: 95 })
    .toFile(film);
  return launchChromium([
    '--use-fake-device-for-media-stream',
    '--use-fake-ui-for-media-stream',
    `--use-file-for-fake-video-capture=${film}`,
    ...flags,
  ]);
}
