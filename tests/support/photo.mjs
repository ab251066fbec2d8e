import { test } from '@jest/globals';

import { samplePhoto } from '../../scripts/sample-photo.mjs';
import { findConda } from '../../scripts/toolchain.mjs';

/** The sample photograph comes from conda-forge; without conda, Jest reports its tests as skipped. */
export const PHOTO = findConda() && samplePhoto();
export const testWithPhoto = PHOTO ? test : test.skip;
