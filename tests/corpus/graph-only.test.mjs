// Published .mnn files that come without their weights, in the folder that OCELLUS_CORPUS names.
import { readFileSync } from 'node:fs';
import path from 'node:path';

import { expect, test } from '@jest/globals';
import { load } from 'ocellus';
import { graphText } from 'ocellus/inspect';

const inCorpus = (file) => path.join(process.env.OCELLUS_CORPUS, 'graph-only', file);
const QWEN = inCorpus('qwen3-0.6b-llm.mnn');

test.each([
  ['MobileNetV2_224', 1001],
  ['SqueezeNetV1.0', 1001],
  ['inception-v3', 1001],
  ['mobilenet-v1-1.0', 1001],
  ['mobilenetV3', 1024],
  ['nasnet', 1001],
  ['resnet-v2-50', 1001],
  ['squeezenetv1.1', 1000],
])('%s shows its graph with every size, and does not load', async (name, classes) => {
  const file = inCorpus(`${name}.mnn`);
  const graph = await graphText(file);
  expect(graph).toContain(`float32[1, ${classes}`);
  expect(graph).not.toMatch(/: \w+\[[^\]]*-1/);
  await expect(load(file)).rejects.toMatchObject({
    code: 'INVALID_MODEL',
    message: `${file}: the weights are missing: the file holds only a graph`,
  });
});

/** For each convolution of a .mnn file, the offset of its weights and the sizes of their parts. */
function placesOfWeights(model) {
  const [OPS, PARAMETER_KIND, PARAMETERS, CONVOLUTION, EXTERNAL] = [3, 1, 2, 9, 6];
  const follow = (at) => at + model.readUInt32LE(at);
  const field = (table, slot) => table + model.readUInt16LE(table - model.readInt32LE(table) + 4 + 2 * slot);
  const items = (vector, size) => Array.from({ length: model.readUInt32LE(vector) }, (_, i) => vector + 4 + size * i);
  return items(follow(field(follow(0), OPS)), 4)
    .map(follow)
    .filter((op) => model[field(op, PARAMETER_KIND)] === CONVOLUTION)
    .map((op) => items(follow(field(follow(field(op, PARAMETERS)), EXTERNAL)), 8))
    .map((numbers) => numbers.map((at) => Number(model.readBigInt64LE(at))));
}

/** Zeros, but for the header of each matrix: blocks of 128 weights, and the 16 levels of 4 bits. */
function blankWeights(model) {
  const places = placesOfWeights(model);
  const file = Buffer.alloc(places.at(-1).reduce((sum, size) => sum + size));
  for (const [offset, , scaleBytes] of places) {
    const blocks = scaleBytes / 8;
    const width = blocks > 0xffff ? 4 : 2;
    file[offset] = 2;
    file.writeUIntLE(blocks, offset + 1, width);
    file.writeUIntLE(128, offset + 1 + width, width);
    file.set([16, ...Array.from({ length: 16 }, (_, code) => code - 8)], offset + 1 + 2 * width);
  }
  return file;
}

test('Qwen3 names its weight file', async () => {
  await expect(load(QWEN)).rejects.toThrow('qwen3-0.6b-llm.mnn.weight');
});

test('Qwen3 needs nothing else, and decodes on packed weights', async () => {
  const session = await load(QWEN, { weights: { 'qwen3-0.6b-llm.mnn.weight': blankWeights(readFileSync(QWEN)) } });
  const floats = (...shape) => ({ data: new Float32Array(shape.reduce((a, b) => a * b)), shape });
  const feeds = (past, tokens) => ({
    input_ids: floats(tokens, 1, 1024),
    attention_mask: floats(1, 1, tokens, past + tokens),
    position_ids: { data: Int32Array.from({ length: tokens }, (_, i) => past + i), shape: [1, tokens] },
    past_key_values: floats(28, 2, 1, 0, 8, 128),
    logits_index: { data: Int32Array.of(-1), shape: [1] },
  });
  const step = async (past, tokens) => (await session.run(feeds(past, tokens))).logits.shape;
  expect(await step(0, 3)).toEqual([1, 1, 151936]);
  // This mask fits only if the cache has kept the prompt.
  expect(await step(3, 1)).toEqual([1, 1, 151936]);
  await session.reset();
  const { steps } = await session.profile(feeds(0, 1));
  expect(steps.filter(({ kernel }) => kernel.startsWith('matmul.packed'))).toHaveLength(197);
  await session.dispose();
}, 120_000);
