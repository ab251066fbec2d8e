// Runs a job on the main thread of a cross-origin isolated page, in a fresh browser.
import path from 'node:path';

import { launchChromium } from '../../scripts/chromium.mjs';
import { root } from '../../scripts/commands.mjs';
import { serve } from '../../scripts/static-server.mjs';

/** @import { Job, JobResult } from '../types.js' */

/**
 * @template Results Those of the job's suite.
 * @param {Job} job
 * @param {Record<string, string>} folders
 * @returns {Promise<JobResult<Results>>}
 */
export async function runInChromium(job, folders) {
  /** @type {Record<string, string>} */
  const mounts = { '/bench/': path.join(root, 'bench'), '/dist/': path.join(root, 'dist') };
  for (const [name, folder] of Object.entries(folders)) mounts[`/models/${name}/`] = folder;
  const server = await serve({ mounts });
  let browser;
  try {
    browser = await launchChromium(
      job.backend === 'webgpu' ? ['--enable-unsafe-webgpu', '--enable-features=Vulkan'] : [],
    );
    const page = await browser.newPage();
    page.on('pageerror', (error) => console.error(error));
    await page.exposeFunction('reportProgress', (/** @type {string} */ message) => console.error(`  ${message}`));
    await page.goto(`${server.url}/bench/hosts/page.html`);
    const results = await page.evaluate(async ({ script, job }) => (await import(script)).runInPage(job), {
      script: '/bench/hosts/page.mjs',
      job,
    });
    return { runtime: `Chromium ${browser.version()}`, backend: job.backend, threads: job.threads, ...results };
  } finally {
    await browser?.close();
    await server.close();
  }
}
