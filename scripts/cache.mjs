import { homedir } from 'node:os';
import path from 'node:path';

/**
 * The per-user folder for toolchains and downloads. It is outside the checkout because an install
 * from a git URL builds in a temporary folder.
 * @returns {string}
 */
export function cacheDirectory() {
  return (
    process.env.OCELLUS_CACHE || path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'ocellus')
  );
}
