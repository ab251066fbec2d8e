// The networks that are timed, one row each.

/** @import { Format, Network } from './types.js' */

/** @type {Network[]} */
export const SUITE = [
  camera('BlazeFace', 'face_detection/face_detection_short_range', image('input', 128)),
  camera('Selfie segmentation', 'selfie_segmentation/selfie_segmentation', image('input_1', 256)),
  camera('Hand landmarks', 'hands/hand_landmark_full', image('input_1', 224)),
  camera('Pose landmarks', 'pose/pose_landmark_full', image('input_1', 256)),
  backbone('MobileNetV2', 'mobilenet-v2', image('input', 224)),
  backbone('ResNet-18', 'resnet-18', image('input', 224)),
  backbone('YOLOv8n-shaped backbone', 'yolov8n-backbone', image('input', 640)),
];

/**
 * @param {string} name
 * @param {string} stem The file's path in the MediaPipe packages, with no extension.
 * @param {Network['inputs']} inputs
 * @returns {Network}
 */
function camera(name, stem, inputs) {
  const tflite = { folder: 'packages', path: `@mediapipe/${stem}.tflite` };
  return { name, group: 'Camera', files: { tflite }, inputs };
}

/**
 * @param {string} name
 * @param {string} stem Its name in models/generate.py.
 * @param {Network['inputs']} inputs
 * @returns {Network}
 */
function backbone(name, stem, inputs) {
  const file = (/** @type {Format} */ format) => ({ folder: 'generated', path: `${stem}.${format}` });
  return { name, group: 'Backbones', files: { onnx: file('onnx'), tflite: file('tflite'), mnn: file('mnn') }, inputs };
}

/**
 * A square RGB input in each format's usual layout, filled with waves between 0 and 1.
 * @param {string} name
 * @param {number} side
 * @returns {Network['inputs']}
 */
function image(name, side) {
  return (format) => {
    const data = new Float32Array(side * side * 3).map((_, i) => 0.5 + 0.5 * Math.sin(i / 70) * Math.cos(i / 3000));
    return { [name]: { data, shape: format === 'tflite' ? [1, side, side, 3] : [1, 3, side, side] } };
  };
}
