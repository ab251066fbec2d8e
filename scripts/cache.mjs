import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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

/**
 * Fills a folder afresh, unless that was once completed for the same hash.
 * @param {string} folder
 * @param {string} hash
 * @param {() => void} fill
 */
export function ensureFolder(folder, hash, fill) {
  const marker = path.join(folder, `.complete-${hash}`);
  if (existsSync(marker)) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill();
  writeFileSync(marker, '');
  return folder;
}

/** @param {string[]} files */
export function hashOf(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest('hex').slice(0, 12);
}
