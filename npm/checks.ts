// Checks of what callers pass, for those who call from plain JavaScript.
import { invalidInput } from './errors.js';

/** The built-in class of a value. Unlike `instanceof`, it holds across realms such as iframes. */
export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export function quoteAll(names: Iterable<string>): string {
  return Array.from(names, (name) => `'${name}'`).join(', ');
}

/** What a value must be, in words, and the test for it. */
export type Rule = readonly [expected: string, holds: (value: unknown) => boolean];

export const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
export const RECORD: Rule = ['an object', isRecord];
export const POSITIVE_INTEGER: Rule = [
  'a whole number from 1',
  (value) => Number.isInteger(value) && (value as number) > 0,
];
export const SIGNAL: Rule = [
  'an AbortSignal',
  (value) => isRecord(value) && typeof value.throwIfAborted === 'function',
];

export function oneOf(...values: string[]): Rule {
  return [`one of ${quoteAll(values)}`, (value) => values.includes(value as string)];
}

/** A misspelt option is an error, since it would otherwise be ignored. `undefined` means absent. */
export function checkOptions(options: unknown, rules: Readonly<Record<string, Rule>>): void {
  if (!isRecord(options)) invalidInput('the options must be an object');
  for (const name in options) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) invalidInput(`there is no option '${name}'; the options are ${quoteAll(Object.keys(rules))}`);
    if (options[name] !== undefined && !rule[1](options[name])) invalidInput(`the option '${name}' must be ${rule[0]}`);
  }
}
