// The networks that are timed, one row each.
import { backbone, camera, image, miniLm, ocr, published } from './rows.mjs';

/** @import { Network } from '../types.js' */

/** One step of difference changes every later scale, up to how far each engine's int8 MiniLM is from the float one. */
const DYNAMIC_TOLERANCE = 0.2;

/** @type {Network[]} */
export const SUITE = [
  camera('BlazeFace', 'face_detection/face_detection_short_range', image('input', 128)),
  camera('Selfie segmentation', 'selfie_segmentation/selfie_segmentation', image('input_1', 256)),
  camera('Hand landmarks', 'hands/hand_landmark_full', image('input_1', 224)),
  camera('Pose landmarks', 'pose/pose_landmark_full', image('input_1', 256)),
  backbone('MobileNetV2', 'mobilenet-v2', image('input', 224)),
  backbone('ResNet-18', 'resnet-18', image('input', 224)),
  backbone('YOLOv8n-shaped backbone', 'yolov8n-backbone', image('input', 640)),
  ocr('PP-OCRv4 detection', 'ch_PP-OCRv4_det', [1, 3, 640, 640]),
  ...[16, 128].flatMap((tokens) => [
    miniLm(`MiniLM, ${tokens} tokens`, 'model', tokens),
    { ...miniLm(`MiniLM int8, ${tokens} tokens`, 'model_quantized', tokens), tolerance: DYNAMIC_TOLERANCE },
  ]),
  published('MobileNetV2 uint8', 'Integer', 'tflite', 'mobilenet-v2-224-uint8'),
  published('MoveNet int8', 'Integer', 'tflite', 'movenet-lightning-ptq'),
  published('Silero VAD', 'Tiny', 'onnx', 'silero-vad'),
];

/**
 * Each in the one format for which a peer is tuned.
 * @type {Network[]}
 */
export const GPU_SUITE = [...SUITE, backbone('ResNet-50', 'resnet-50', image('input', 224))]
  .filter(({ name }) => /^(Selfie|Hand|Pose|MobileNetV2$|ResNet-50|PP-OCR)/.test(name))
  .map(({ files: { onnx, tflite }, ...network }) => ({ ...network, files: onnx ? { onnx } : { tflite } }));

/**
 * Published models, and sizes, that no kernel was tuned on.
 * @type {Network[]}
 */
export const FURTHER_SUITE = [
  ...[
    camera('BlazeFace full range', 'face_detection/face_detection_full_range', image('input', 192)),
    camera('Pose landmarks, heavy', 'pose/pose_landmark_heavy', image('input_1', 256)),
    ocr('PP-OCRv4 recognition', 'ch_PP-OCRv4_rec', [1, 3, 48, 320]),
    published('UltraFace RFB', '', 'onnx', 'ultraface-RFB-320'),
    published('FastestDet', '', 'onnx', 'fastestdet'),
  ].map((network) => ({ ...network, group: 'Other models' })),
  ...[
    ocr('PP-OCRv4 detection, 96×352', 'ch_PP-OCRv4_det', [1, 3, 96, 352]),
    ocr('PP-OCRv4 detection, 736×1280', 'ch_PP-OCRv4_det', [1, 3, 736, 1280]),
    ocr('PP-OCRv4 recognition, 6 lines', 'ch_PP-OCRv4_rec', [6, 3, 48, 200]),
    miniLm('MiniLM, 8 × 43 tokens', 'model', 43, 8),
    miniLm('MiniLM, 512 tokens', 'model', 512),
  ].map((network) => ({ ...network, group: 'Other sizes' })),
];

/** Loading it starts an engine. */
export const STARTER = { folder: 'generated', path: 'starter.onnx' };
