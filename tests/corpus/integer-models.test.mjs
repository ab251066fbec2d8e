// Published models that each quantise their input differently, on photographs, with no options.
// OCELLUS_CORPUS names the folder that holds them, under models/, with their labels under labels/.
import { readFileSync } from 'node:fs';
import path from 'node:path';

import { expect, test } from '@jest/globals';
import { load, topK } from 'ocellus';
import sharp from 'sharp';

import { FACE_BOX, PHOTO } from '../support/photo.mjs';

const inCorpus = (file) => path.join(process.env.OCELLUS_CORPUS, file);
const CAT = path.join(path.dirname(PHOTO), 'chelsea.png');

async function runOn(model, photo, options) {
  const { outputs, transform } = await (await load(inCorpus(`models/${model}.tflite`))).runImage(photo, options);
  return { output: Object.values(outputs)[0], transform };
}

const bestOf = async ({ output }) => (await topK(output, 1)).indices.data[0];

test('MobileNetV2 in uint8 sees a cat, also through its own normalisation', async () => {
  const labels = readFileSync(inCorpus('labels/imagenet_labels.txt'), 'utf8').split('\n');
  for (const options of [{}, { mean: 0.5, std: 0.5 }]) {
    expect(labels[await bestOf(await runOn('mobilenet-v2-224-uint8', CAT, options))]).toMatch(
      /tabby|tiger cat|Egyptian cat/,
    );
  }
});

test('ResNet-8 in int8 sees a cat, which is class 3 of CIFAR-10', async () => {
  const thumbnail = await sharp(CAT).resize(64).png().toBuffer();
  expect(await bestOf(await runOn('resnet8-cifar-int8', thumbnail))).toBe(3);
  // The whole photograph is 14 times too large. Without antialiasing it is a frog to this model, in LiteRT too.
  expect(await bestOf(await runOn('resnet8-cifar-int8', CAT, { antialias: true }))).toBe(3);
});

test('MoveNet puts the nose and the eyes on the face, and the shoulders below it', async () => {
  const { output, transform } = await runOn('movenet-lightning-ptq', PHOTO);
  const point = (joint) => transform.toSource([1, 0].map((axis) => output.at(0, 0, joint, axis) * 192));
  const [left, top, right, bottom] = FACE_BOX;
  for (const [x, y] of [0, 1, 2].map(point)) expect(x > left && x < right && y > top && y < bottom).toBe(true);
  for (const [, y] of [5, 6].map(point)) expect(y).toBeGreaterThan(bottom);
});
