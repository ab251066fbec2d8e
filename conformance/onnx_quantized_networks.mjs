export { check } from './onnx_cases.mjs';
