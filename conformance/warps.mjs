// The cases of warps.py have the form of those of resize.py.
export { check } from './resize.mjs';
