// Ranks sentences by how near they are in meaning to the first. The folder has these files of
// Xenova/all-MiniLM-L6-v2 from Hugging Face: onnx/model.onnx, tokenizer.json and tokenizer_config.json.
//
//   node examples/embeddings.mjs FOLDER QUERY SENTENCE...
import { readFile } from 'node:fs/promises';
import path from 'node:path';

import { Tokenizer } from '@huggingface/tokenizers';
import { load } from 'ocellus';

const [folder, query, ...sentences] = process.argv.slice(2);
const readJson = async (/** @type {string} */ name) => JSON.parse(await readFile(path.join(folder, name), 'utf8'));
const tokenizer = new Tokenizer(await readJson('tokenizer.json'), await readJson('tokenizer_config.json'));
const session = await load(path.join(folder, 'onnx/model.onnx'));

/** The mean of the tokens' vectors, at a length of 1. */
async function embed(/** @type {string} */ text) {
  const { ids, attention_mask: mask } = tokenizer.encode(text);
  const shape = [1, ids.length];
  const { last_hidden_state: tokens } = await session.run({
    input_ids: { data: ids, shape },
    attention_mask: { data: mask, shape },
    token_type_ids: { data: ids.map(() => 0), shape },
  });
  const sum = new Float32Array(tokens.shape[2]);
  /** @type {Float32Array} */ (tokens.data).forEach((value, i) => (sum[i % sum.length] += value));
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}

const target = await embed(query);
const scores = await Promise.all(
  sentences.map(async (text) => ({ text, cosine: (await embed(text)).reduce((sum, x, i) => sum + x * target[i], 0) })),
);
for (const { text, cosine } of scores.sort((a, b) => b.cosine - a.cosine)) console.log(`${cosine.toFixed(3)}  ${text}`);
