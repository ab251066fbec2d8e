// The ways from a frame in JavaScript's hands to a normalised tensor. Each keeps whatever it can between calls.
import { boxOf, MEAN, PAD, STD } from './cases.mjs';
import { createNormalizer } from './normalizer.mjs';

/** @import { Frame, FrameCase, Route } from '../types.js' */

/**
 * @param {any} ocellus
 * @param {FrameCase} frameCase
 * @param {Frame | VideoFrame} source
 * @returns {Route}
 */
export function ocellusRoute({ preprocess }, { side, fit }, source) {
  const into = new Float32Array(3 * side ** 2);
  const options = { width: side, height: side, fit, pad: PAD, mean: MEAN, std: STD, into };
  return { name: 'Ocellus', tolerance: 0, run: async () => (await preprocess(source, options)).tensor.data };
}

/**
 * RGBA needs no conversion, as the loop skips alpha. NV12 becomes RGB, which resizes faster than RGBA.
 * @param {any} cv
 * @param {FrameCase} frameCase
 * @param {Frame} frame
 * @returns {Route}
 */
export function openCvRoute(cv, frameCase, { data, width, height, format }) {
  const isYuv = format === 'NV12';
  const input = isYuv ? new cv.Mat(height * 1.5, width, cv.CV_8UC1) : new cv.Mat(height, width, cv.CV_8UC4);
  const [converted, resized] = [new cv.Mat(), new cv.Mat()];
  const box = boxOf(frameCase);
  const size = new cv.Size(box.width, box.height);
  const normalize = createNormalizer(frameCase);
  return {
    name: 'OpenCV.js',
    // One level for resizing, and one for converting.
    tolerance: isYuv ? 2 : 1,
    async run() {
      input.data.set(data);
      if (isYuv) cv.cvtColor(input, converted, cv.COLOR_YUV2RGB_NV12);
      cv.resize(isYuv ? converted : input, resized, size, 0, 0, cv.INTER_LINEAR);
      return normalize(resized.data, isYuv ? 3 : 4);
    },
    dispose: () => [input, converted, resized].forEach((mat) => mat.delete()),
  };
}

/**
 * Resizes the planes of NV12 and converts the result. That is less work, but it is another tensor: four of its
 * pixels share one colour.
 * @param {any} cv
 * @param {FrameCase} frameCase
 * @param {Frame} frame
 * @returns {Route}
 */
export function openCvShortcutRoute(cv, frameCase, { data, width, height }) {
  const box = boxOf(frameCase);
  const planes = [cv.CV_8UC1, cv.CV_8UC2].map((type, shift) => ({
    bytes: shift ? data.subarray(width * height) : data.subarray(0, width * height),
    input: new cv.Mat(height >> shift, width >> shift, type),
    resized: new cv.Mat(),
    size: new cv.Size(box.width >> shift, box.height >> shift),
  }));
  const [joined, converted] = [new cv.Mat(box.height * 1.5, box.width, cv.CV_8UC1), new cv.Mat()];
  const normalize = createNormalizer(frameCase);
  return {
    name: 'OpenCV.js with coarser colour',
    tolerance: 12,
    async run() {
      for (const [index, { bytes, input, resized, size }] of planes.entries()) {
        input.data.set(bytes);
        cv.resize(input, resized, size, 0, 0, cv.INTER_LINEAR);
        joined.data.set(resized.data, index * box.width * box.height);
      }
      cv.cvtColor(joined, converted, cv.COLOR_YUV2RGB_NV12);
      return normalize(converted.data, 3);
    },
    dispose() {
      for (const mat of [joined, converted, ...planes.flatMap(({ input, resized }) => [input, resized])]) mat.delete();
    },
  };
}

/**
 * @param {FrameCase} frameCase
 * @param {VideoFrame} frame
 * @returns {Route}
 */
export function canvasRoute(frameCase, frame) {
  const { width, height } = boxOf(frameCase);
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('The browser gave no canvas');
  const normalize = createNormalizer(frameCase);
  return {
    name: 'Canvas',
    tolerance: 6,
    async run() {
      context.drawImage(frame, 0, 0, width, height);
      return normalize(new Uint8Array(context.getImageData(0, 0, width, height).data.buffer), 4);
    },
  };
}
