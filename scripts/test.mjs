// `npm test`: GoogleTest natively under ASan and UBSan, then Jest on the wasm that ships.
// Further arguments go to Jest.
import './build.mjs';

import { spawnSync } from 'node:child_process';
import path from 'node:path';

import { buildNative } from './cmake.mjs';
import { root, run, stop } from './commands.mjs';
import { softwareGpuEnvironment } from './software-gpu.mjs';

const { findChromium } = await import('./chromium.mjs');
const hasBrowser = findChromium() !== undefined;
const noBrowser = 'No Chromium was found. Install it, or set CHROMIUM to its path.';
if (!hasBrowser && process.env.OCELLUS_REQUIRE_BROWSER) stop(noBrowser);

run(path.join(buildNative(), 'tests/native/native_tests'), ['--gtest_brief=1']);
const env = softwareGpuEnvironment();
const probe = "process.exit((await (await import('webgpu')).create([]).requestAdapter()) ? 0 : 1)";
const hasGpu = spawnSync(process.execPath, ['--input-type=module', '-e', probe], { env, cwd: root }).status === 0;
const noGpu = 'No WebGPU adapter was found. With micromamba, mamba or conda on Linux, a software one is installed.';
if (!hasGpu && process.env.OCELLUS_REQUIRE_GPU) stop(noGpu);

const folders = ['tests/node', ...(hasGpu ? ['tests/gpu'] : []), ...(hasBrowser ? ['tests/browser'] : [])];
const jest = ['--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js', '--runInBand'];
run(process.execPath, [...jest, ...process.argv.slice(2), '--roots', ...folders], { env });
if (!hasGpu) console.log(`\nTHE WEBGPU TESTS WERE SKIPPED. ${noGpu}`);
if (!hasBrowser) console.log(`\nTHE BROWSER TESTS WERE SKIPPED. ${noBrowser}`);
