// The real bundlers, with no configuration.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import path from 'node:path';

import { expect, jest, test } from '@jest/globals';

import { launchChromium } from '../../scripts/chromium.mjs';
import { ISOLATION_HEADERS } from '../../scripts/static-server.mjs';
import { addressOf, APP, closeLater, expectChecked, run, runScript, start, startServer, TOOLS, write } from './app.mjs';

jest.setTimeout(180_000);
const browser = closeLater(await launchChromium());
const tool = (name) => path.join(TOOLS, '.bin', name);

/** A proxy that adds the headers for threads, so that the server behind it needs no configuration. */
async function isolating(origin) {
  const proxy = createServer((incoming, response) => {
    const relay = (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, ...ISOLATION_HEADERS }));
    incoming.pipe(
      request(origin + incoming.url, { headers: incoming.headers }, relay).on('error', () => response.destroy()),
    );
  });
  await once(closeLater(proxy).listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${proxy.address().port}`;
}

async function expectPageToWork(url) {
  const page = await browser.newPage();
  await page.goto(url);
  expectChecked(await page.locator('output:not(:empty)').textContent());
  return page;
}

test("Vite's development server", async () => {
  await expectPageToWork(await isolating(await addressOf(start(tool('vite'), ['--host', '127.0.0.1', '--port', '0']))));
});

test.each(['/', '/some/path/'])('a build by Vite, for %s', async (base) => {
  await run(tool('vite'), ['build', '--base', base, '--outDir', 'vite']);
  await expectPageToWork((await startServer({ mounts: { [base]: path.join(APP, 'vite') } })).url + base);
});

test('a build by webpack', async () => {
  const problems = await runScript(`
    import webpack from 'webpack';
    webpack({ mode: 'production', performance: false }, (error, stats) => console.log(error ?? stats.toString('errors-warnings')));`);
  expect(problems.trim()).toMatch(/^(webpack.* compiled successfully.*)?$/);
  write('public/webpack.html', '<!doctype html><output></output><script src="dist/main.js"></script>');
  const { url } = await startServer({ mounts: { '/': path.join(APP, 'public'), '/dist/': path.join(APP, 'dist') } });
  await expectPageToWork(`${url}/webpack.html`);
});

test('Next.js, on the server and in the page', async () => {
  await run(tool('next'), ['build']);
  const url = await addressOf(start(tool('next'), ['start', '--hostname', '127.0.0.1', '--port', '0']));
  const onServer = await (await expectPageToWork(await isolating(url))).locator('pre').allTextContents();
  expect(onServer).toHaveLength(2);
  for (const text of onServer) expectChecked(text);
});
