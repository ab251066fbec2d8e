// `stream` on Chromium's fake camera, which shows the sample photograph.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { afterAll, beforeAll, expect } from '@jest/globals';

import { serve } from '../../scripts/static-server.mjs';
import { launchWithCamera, LEFT } from '../support/camera.mjs';
import { ROOT } from '../support/models.mjs';
import { FACE_BOX, testWithPhoto as test } from '../support/photo.mjs';

const folder = mkdtempSync(path.join(tmpdir(), 'ocellus-'));
const mounts = Object.fromEntries(
  ['dist', 'examples', 'node_modules/@mediapipe'].map((name) => [`/${name}/`, ROOT + name]),
);
const server = await serve({ mounts });
let browser;

beforeAll(async () => (browser = await launchWithCamera(folder)));

afterAll(async () => {
  await Promise.all([browser?.close(), server.close()]);
  rmSync(folder, { recursive: true });
});

/** Gives the page `session`, `track`, `source`, and the example's `detector`. */
async function openCamera(kind, worker = true) {
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.addScriptTag({ type: 'importmap', content: '{ "imports": { "ocellus": "/dist/browser.js" } }' });
  await page.evaluate(
    async ([kind, worker]) => {
      const { load } = await import('ocellus');
      const camera = await navigator.mediaDevices.getUserMedia({ video: true });
      const [track] = camera.getVideoTracks();
      if (kind === 'a track, with no track processor') delete window.MediaStreamTrackProcessor;
      const video = () =>
        Object.assign(document.body.appendChild(document.createElement('video')), {
          srcObject: camera,
          autoplay: true,
          muted: true,
        });
      Object.assign(window, {
        track,
        source: kind === 'a video element' ? video() : kind === 'a MediaStream' ? camera : track,
        detector: await import('/examples/blazeface.mjs'),
        session: await load('/node_modules/@mediapipe/face_detection/face_detection_short_range.tflite', { worker }),
      });
    },
    [kind, worker],
  );
  return page;
}

const KINDS = ['a video element', 'a track', 'a track, with no track processor'];

test.each([...KINDS.map((kind) => [kind, true]), ['a MediaStream', false]])(
  'from %s the boxes land on the face, and every frame is freed',
  async (kind, worker) => {
    const page = await openCamera(kind, worker);
    const seen = await page.evaluate(async () => {
      const { session, source, detector, track } = window;
      const [faces, widths, frames] = [[], [], []];
      for await (const { outputs, transform, frame } of session.stream(source, detector.IMAGE_OPTIONS)) {
        faces.push(await detector.decodeFaces(outputs, transform));
        widths.push([frames.at(-1)?.codedWidth ?? 0, frame.displayWidth]);
        if (frames.push(frame) === 5) break;
      }
      return { faces, widths, lastWidth: frames[4].codedWidth, track: track.readyState };
    });
    expect(seen).toMatchObject({ widths: Array(5).fill([0, 640]), lastWidth: 0, track: 'live' });
    for (const faces of seen.faces) {
      expect(faces).toHaveLength(1);
      // The face is 93 pixels wide, and the model now sees it at another scale.
      faces[0].box.forEach((value, i) => expect(Math.abs(value - (i % 2 ? 0 : LEFT) - FACE_BOX[i])).toBeLessThan(12));
    }
    await page.close();
  },
);

test.each(KINDS)('from %s a slow loop gets the newest frame, and the size may change', async (kind) => {
  const page = await openCamera(kind);
  const { gap, corner } = await page.evaluate(async () => {
    const { session, source, track } = window;
    const stream = session.stream(source);
    const next = async () => (await stream.next()).value;
    await next();
    const before = (await next()).timestamp;
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const gap = (await next()).timestamp - before;
    await track.applyConstraints({ width: 320, height: 240 });
    let result;
    do result = await next();
    while (result.frame.displayWidth !== 320);
    await stream.return();
    return { gap, corner: result.transform.toSource([128, 128]).map(Math.round) };
  });
  // The frame after the one before would be a thirtieth of a second later.
  expect(gap).toBeGreaterThan(400_000);
  expect(corner).toEqual([320, 240]);
  await page.close();
});

test.each(KINDS)('from %s an abort rejects, and the loop ends with the track', async (kind) => {
  const page = await openCamera(kind);
  const outcome = await page.evaluate(async () => {
    const { session, source, track } = window;
    const controller = new AbortController();
    const aborted = session.stream(source, { signal: controller.signal });
    await aborted.next();
    const waiting = aborted.next();
    controller.abort('enough');
    const reason = await waiting.catch((thrown) => thrown);
    for await (const { frame } of session.stream(source)) if (frame) track.stop();
    return { reason, track: track.readyState };
  });
  expect(outcome).toEqual({ reason: 'enough', track: 'ended' });
  await page.close();
});

test("runImage leaves the caller's frame open, and lets the caller close it at once", async () => {
  const page = await openCamera('a track');
  const outcome = await page.evaluate(async () => {
    const { session, source, detector } = window;
    const stream = session.stream(source);
    const frame = (await stream.next()).value.frame.clone();
    await stream.return();
    await session.runImage(frame);
    const width = frame.displayWidth;
    const run = session.runImage(frame, detector.IMAGE_OPTIONS);
    frame.close();
    const { outputs, transform } = await run;
    const afterClose = await session.runImage(frame).catch(({ code, message }) => `${code}: ${message}`);
    const wrongSource = await session
      .stream(new Image())
      .next()
      .catch(({ code }) => code);
    return { width, faces: (await detector.decodeFaces(outputs, transform)).length, afterClose, wrongSource };
  });
  expect(outcome).toEqual({
    width: 640,
    faces: 1,
    afterClose: expect.stringMatching(/INVALID_INPUT.*closed/),
    wrongSource: 'INVALID_INPUT',
  });
  await page.close();
});

test('the webcam example boxes the face', async () => {
  const page = await browser.newPage();
  await page.goto(`${server.url}/examples/webcam.html`);
  const [box] = JSON.parse(await page.locator('output', { hasText: '[[' }).textContent());
  FACE_BOX.forEach((expected, i) => expect(Math.abs(box[i] - expected - (i % 2 ? 0 : LEFT))).toBeLessThan(12));
  await page.close();
});
