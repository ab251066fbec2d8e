import { test } from '@jest/globals';

import { samplePhoto } from '../../scripts/sample-photo.mjs';
import { findConda } from '../../scripts/toolchain.mjs';

/** The sample photograph comes from conda-forge; without conda, Jest reports its tests as skipped. */
export const PHOTO = findConda() && samplePhoto();
export const testWithPhoto = PHOTO ? test : test.skip;

/** Left, top, right and bottom: from the face detector in LiteRT, on the picture as OpenCV resizes it. */
export const FACE_BOX = [178.7, 82.3, 271.2, 174.8];
