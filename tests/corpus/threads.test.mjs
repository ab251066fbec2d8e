// The benchmark's networks give the same bits on any number of threads.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

import { beforeAll, expect, test } from '@jest/globals';
import { load } from 'ocellus';

import { prepareFolders } from '../../bench/setup.mjs';
import { SUITE } from '../../bench/suites/networks.mjs';

let folders;
beforeAll(async () => (folders = await prepareFolders(SUITE.flatMap(({ files }) => Object.values(files)))), 600_000);

async function read(file) {
  const bytes = await readFile(path.join(folders[file.folder], file.path));
  return file.path.endsWith('.gz') ? gunzipSync(bytes) : bytes;
}

test.each(SUITE)('$name', async ({ files, inputs }) => {
  const [[format, file]] = Object.entries(files);
  const bytesOn = async (threads) => {
    const session = await load(await read(file), { threads });
    const outputs = await session.run(await inputs(format, { read }));
    await session.dispose();
    return Buffer.concat(Object.values(outputs).map(({ data }) => Buffer.from(data.buffer)));
  };
  const alone = await bytesOn(1);
  for (const threads of [2, 3, 7]) expect((await bytesOn(threads)).equals(alone)).toBe(true);
});
