// A WebGPU adapter for Node on a machine with no GPU. As a command, it runs its arguments with one.
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { run } from './commands.mjs';
import { condaEnvironment, findConda } from './toolchain.mjs';

/**
 * The environment in which the package `webgpu` finds Mesa's lavapipe, which has float16 too. Other
 * systems than Linux, and those without conda, are left with the adapters that they have.
 * @returns {NodeJS.ProcessEnv}
 */
export function softwareGpuEnvironment() {
  if (process.platform !== 'linux' || process.env.VK_ICD_FILENAMES || !findConda()) return process.env;
  const prefix = condaEnvironment(['mesa-lavapipe', 'libvulkan-loader'], '');
  // A folder of its own, so that conda's other libraries do not take the place of the system's.
  const loader = path.join(prefix, 'loader/libvulkan.so.1');
  mkdirSync(path.dirname(loader), { recursive: true });
  if (!existsSync(loader)) symlinkSync('../lib/libvulkan.so.1', loader);
  const drivers = path.join(prefix, 'share/vulkan/icd.d');
  return {
    ...process.env,
    VK_ICD_FILENAMES: path.join(drivers, readdirSync(drivers)[0] ?? ''),
    LD_LIBRARY_PATH: [path.dirname(loader), process.env.LD_LIBRARY_PATH].filter(Boolean).join(path.delimiter),
  };
}

const [, script, program, ...args] = process.argv;
if (script === fileURLToPath(import.meta.url) && program) run(program, args, { env: softwareGpuEnvironment() });
