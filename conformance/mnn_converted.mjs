// Runs the cases of mnn_converted.py.
export { check } from './mnn_operators.mjs';
