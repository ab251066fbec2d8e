// The largest values of an output, with their labels.
import { readFile } from 'node:fs/promises';

import { topK } from '../bundle.js';
import { messageOf } from '../errors.js';
import type { Tensor } from '../tensor.js';

export interface Class {
  index: number;
  label?: string;
  value: number;
}

export async function readLabels(file: string): Promise<string[]> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
    return text.replace(/[\r\n]+$/, '').split(/\r\n?|\n/);
  } catch (cause) {
    throw new Error(`could not read ${file} as UTF-8 text: ${messageOf(cause)}`, { cause });
  }
}

export async function topClasses({ data }: Tensor, count: number, labels?: string[]): Promise<Class[]> {
  if (data.length === 0) return [];
  const { indices } = await topK(Array.from(data as ArrayLike<number | bigint>, Number), Math.min(count, data.length));
  return Array.from(indices.data, (index) => ({
    index,
    label: labels?.[index],
    value: Number(data[index]),
  }));
}
