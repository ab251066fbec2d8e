// `npm test`: GoogleTest natively under ASan and UBSan, then Jest on the wasm that ships.
// Further arguments go to Jest.
import './build.mjs';

import path from 'node:path';

import { buildNative } from './cmake.mjs';
import { run, stop } from './commands.mjs';

const { findChromium } = await import('./chromium.mjs');
const hasBrowser = findChromium() !== undefined;
const noBrowser = 'No Chromium was found. Install it, or set CHROMIUM to its path.';
if (!hasBrowser && process.env.OCELLUS_REQUIRE_BROWSER) stop(noBrowser);

run(path.join(buildNative(), 'tests/native/native_tests'), ['--gtest_brief=1']);
const folders = hasBrowser ? ['tests/node', 'tests/browser'] : ['tests/node'];
const jest = ['--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js', '--runInBand'];
run(process.execPath, [...jest, ...process.argv.slice(2), '--roots', ...folders]);
if (!hasBrowser) console.log(`\nTHE BROWSER TESTS WERE SKIPPED. ${noBrowser}`);
