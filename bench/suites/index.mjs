// The networks of each suite.
import { FURTHER_SUITE, GPU_SUITE, SUITE } from './networks.mjs';
import { PRIMITIVES } from './primitives.mjs';
import { STACKS } from './stacks.mjs';

/** @param {Pick<import('../types.js').Job, 'suite' | 'backend'>} job */
export function networksOf({ suite, backend }) {
  if (backend === 'webgpu') return GPU_SUITE;
  return {
    networks: SUITE,
    further: FURTHER_SUITE,
    primitives: PRIMITIVES,
    start: [...SUITE, ...STACKS],
    interfaces: SUITE.filter(({ name, group }) => group === 'Camera' || /^(MiniLM, 16|Silero)/.test(name)),
    images: [],
  }[suite];
}
