// The basic published models in the other two engines. A browser that is not installed is skipped.
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';

import { expect, test } from '@jest/globals';

import { corpus } from '../../bench/setup.mjs';
import { findOnPath } from '../../scripts/commands.mjs';
import { APP, DIST, start, startServer, write } from './app.mjs';

/** With no names resolved, Firefox's own services stay off the network. */
const PREFERENCES = {
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'datareporting.policy.dataSubmissionEnabled': false,
};

async function expectCorpusToPass(launch) {
  let onRequest;
  const report = new Promise(
    (resolve) => (onRequest = (url) => url.startsWith('/report?') && resolve(decodeURIComponent(url.slice(8)))),
  );
  const { url } = await startServer({
    mounts: { '/': path.join(APP, 'public'), '/dist/': DIST, '/corpus/': corpus },
    onRequest,
  });
  launch(`${url}/corpus.html`);
  expect(JSON.parse(await report)).toEqual({ passed: 15, failed: [], threads: expect.any(Number) });
}

const testWith = (program) => (program && existsSync(corpus) ? test : test.skip);

const firefox = findOnPath('firefox-esr') ?? findOnPath('firefox');
testWith(firefox)('Firefox', () => {
  write(
    'firefox/user.js',
    Object.entries(PREFERENCES)
      .map((entry) => `user_pref(${JSON.stringify(entry).slice(1, -1)});\n`)
      .join(''),
  );
  return expectCorpusToPass((url) => start(firefox, ['--headless', '--no-remote', '--profile', 'firefox', url]));
});

const webKit =
  findOnPath('xvfb-run') &&
  readdirSync('/usr/lib')
    .map((name) => `/usr/lib/${name}/webkit2gtk-4.1/MiniBrowser`)
    .find(existsSync);
testWith(webKit)('WebKitGTK', () => expectCorpusToPass((url) => start('xvfb-run', ['--auto-servernum', webKit, url])));
