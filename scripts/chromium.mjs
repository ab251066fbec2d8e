// The system's Chromium, driven by Playwright.
import { findOnPath } from './commands.mjs';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome'];

/** These keep the browser from calling out by itself. */
const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

/**
 * The browser that the CHROMIUM variable names, or else the first one on PATH.
 * @returns {string | undefined}
 */
export function findChromium() {
  return process.env.CHROMIUM || PROGRAMS.map(findOnPath).find(Boolean);
}

/**
 * Starts a headless browser, which the caller closes.
 * @param {string[]} [extraArgs]
 * @returns {Promise<import('playwright-core').Browser>}
 */
export async function launchChromium(extraArgs = []) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(`Put one of ${PROGRAMS.join(', ')} on PATH, or set CHROMIUM to its path.`);
  // Imported late, so that looking for a browser is quick and needs no dependency.
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath, args: [...QUIET_FLAGS, ...extraArgs] });
}
