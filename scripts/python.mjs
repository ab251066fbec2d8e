// Virtual environments in the per-user cache, one for each version of a requirements file.
import path from 'node:path';

import { cacheDirectory, ensureFolder, hashOf } from './cache.mjs';
import { findOnPath, run, stop, TO_STDERR } from './commands.mjs';

/**
 * The interpreter of a virtual environment that has these requirements.
 * @param {string} name
 * @param {string} requirements The file's path.
 * @param {string} [base] An interpreter whose own packages stay visible. By default, only the requirements are.
 * @returns {string}
 */
export function pythonEnvironment(name, requirements, base) {
  const hash = hashOf([requirements]);
  const folder = path.join(cacheDirectory(), `${name}-python-${hash}`);
  const python = path.join(folder, 'bin', 'python');
  // Another base makes the environment afresh.
  ensureFolder(folder, hash + (base ? encodeURIComponent(path.basename(path.join(base, '../..'))) : ''), () => {
    const creator = base ?? findOnPath('python3') ?? stop('Put Python 3.11 or later on PATH.');
    console.error(`Installing Python packages into ${folder}...`);
    run(creator, ['-m', 'venv', ...(base ? ['--system-site-packages'] : []), folder], { stdio: TO_STDERR });
    run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', requirements], {
      stdio: TO_STDERR,
    });
  });
  return python;
}
