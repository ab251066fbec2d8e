// Node, Bun and Deno, and what checkers make of the tarball.
import { readdirSync } from 'node:fs';
import path from 'node:path';

import { expect, test } from '@jest/globals';

import { APP, expectChecked, run, runScript, TOOLS, write } from './app.mjs';

const checking = (options) => `
  import { checkOnServer } from './src/server.js';
  checkOnServer(${JSON.stringify(options)}).then((text) => console.log(text));`;

test.each([false, true])(
  'with worker: %s, a pending run keeps a script alive, and it exits within a second',
  async (worker) => {
    const script = `${checking({ worker }).replace('console.log(text)', '(console.log(text), (last = Date.now()))')}
    let last;
    process.on('exit', () => console.log(Date.now() - last));`;
    const [text, ms] = (await runScript(script)).split('\n');
    expectChecked(text);
    expect(Number(ms)).toBeLessThan(1000);
  },
);

test('require works', async () => {
  const names = `['ocellus', 'ocellus/inspect', 'ocellus/ort'].flatMap((name) => Object.keys(require(name)))`;
  const script = `console.log(${names}.join()); require('./src/server.js').checkOnServer().then(console.log)`;
  const [exported, text] = (await run(process.execPath, ['--input-type=commonjs', '-e', script])).split('\n');
  expect(exported).toMatch(/load.*graphText.*InferenceSession/);
  expectChecked(text);
});

// Their packages' install scripts would only copy these programs.
const programIn = (scope, name) =>
  readdirSync(path.join(TOOLS, scope), { recursive: true })
    .map((file) => path.join(TOOLS, scope, file))
    .find((file) => path.basename(file) === name);

test.each([
  ['Bun', programIn('@oven', 'bun'), []],
  ['Deno', programIn('@deno', 'deno'), ['run', '--allow-read', '--allow-sys', '--allow-env']],
])('%s', async (_, program, args) => {
  for (const worker of [false, true]) {
    write('script.mjs', checking({ worker }));
    expectChecked(await run(program, [...args, 'script.mjs']));
  }
});

test("with worker: true, a server's event loop is never 10 ms late", async () => {
  const report = await runScript(`
    import { createServer, get } from 'node:http';
    import { monitorEventLoopDelay } from 'node:perf_hooks';
    import { load } from 'ocellus';

    const session = await load('public/model.onnx', { worker: true, threads: 1 });
    const x0 = { data: new Float32Array(3 * 500 * 500), shape: [1, 3, 500, 500] };
    const server = createServer(async (_, response) => response.end(String((await session.run({ x0 })).x4.shape)));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const ask = () => new Promise((resolve) => get({ host: '127.0.0.1', port: server.address().port }, (answer) => answer.on('data', resolve)));
    const client = async () => { for (let i = 0; i < 10; i++) await ask(); };
    await client();
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    const start = performance.now();
    await Promise.all([client(), client(), client(), client()]);
    const run = (performance.now() - start) / 40;
    console.log(JSON.stringify({ run, delay: delay.percentile(99) / 1e6, answer: String(await ask()) }));
    process.exit();`);
  const { run: ms, delay, answer } = JSON.parse(report);
  expect(answer).toBe('1,7,250,250');
  // On the calling thread, the four clients' runs would follow each other.
  expect(delay).toBeLessThan(Math.min(10, 4 * ms));
});

test('the command is installed', async () => {
  expect(await run(path.join(APP, 'node_modules/.bin/ocellus'), ['info', 'public/model.onnx'])).toMatch(/x0 +float32/);
});

test('publint and Are The Types Wrong find nothing', async () => {
  const tarball = readdirSync(APP).find((name) => name.endsWith('.tgz'));
  expect(await run(path.join(TOOLS, '.bin/publint'), ['run', '--strict', tarball])).toContain('All good');
  // The package is ES modules only.
  expect(
    await run(path.join(TOOLS, '.bin/attw'), [
      '--no-definitely-typed',
      '--ignore-rules',
      'cjs-resolves-to-esm',
      '--',
      tarball,
    ]),
  ).toContain('No problems found');
});
