// Whole models against the cases of published_vision.py.
import { installPackages } from '../bench/setup.mjs';
import { samplePhoto } from '../scripts/sample-photo.mjs';

export { check } from './tflite_operators.mjs';

export function prepare() {
  return [installPackages(), samplePhoto()];
}
