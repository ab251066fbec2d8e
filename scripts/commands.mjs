// Running other programs. This file and its importers use only Node's own modules, since they
// run before any dependency is installed.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * Ends the script with a message for the person who ran it.
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a program in the project's root, and ends the script if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    cwd: root,
    stdio: 'inherit',
    maxBuffer: Infinity,
    ...options,
  });
  if (status !== 0)
    stop(`${stdout ?? ''}${stderr ?? ''}${path.basename(program)} failed${error ? `: ${error.message}` : ''}`);
  return String(stdout ?? '');
}

/** For progress: `npm pack` owns standard output, so it goes to standard error. */
export const TO_STDERR = /** @type {import('node:child_process').StdioOptions} */ (['ignore', 2, 2]);

/**
 * @param {string} program
 * @returns {string | undefined}
 */
export function findOnPath(program) {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => path.join(folder, program))
    .find(existsSync);
}

/** Installs the npm dependencies of a fresh clone. */
export function installDependencies() {
  if (existsSync(path.join(root, 'node_modules/onnxruntime-common'))) return;
  console.error('Installing the npm dependencies...');
  // Under `npm pack --dry-run` or a global install, npm would pass those modes on.
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-dry-run', '--no-global'], { stdio: TO_STDERR });
}
