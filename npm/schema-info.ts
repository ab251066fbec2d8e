import { classOf, isRecord } from './checks.js';
import { getEngine, type Engine } from './engine/engine.js';
import type { NativeArgument, NativeSlot, SchemaQuery } from './engine/native.js';
import { invalidInput } from './errors.js';

export type Slot = { input: number } | { output: number };

type Binding = [nameOrPosition: string | number, value: NativeArgument];

const MAX_SLOT = 65535;

function toNativeSlot(slot: unknown): NativeSlot {
  const index = isRecord(slot) ? (slot.input ?? slot.output) : undefined;
  if (!Number.isInteger(index) || (index as number) < 0 || (index as number) > MAX_SLOT) {
    invalidInput('a slot is { input: index } or { output: index }');
  }
  return { isOutput: (slot as Record<string, unknown>).input === undefined, index: index as number };
}

function checkName(name: unknown): string {
  return typeof name === 'string' ? name : invalidInput("an argument's name must be a string");
}

/** Tensors are the same storage when their arrays share a buffer; containers, when they are one object. */
function storageOf(value: object): object {
  const array: unknown = (value as { data?: unknown }).data ?? value;
  return ArrayBuffer.isView(array) ? array.buffer : value;
}

/** What is known about a call from its signature, in PyTorch's notation, and from the values bound so far. */
export class SchemaInfo {
  readonly #engine: Engine;
  readonly #storages = new WeakMap<object, number>();
  #storageCount = 0;
  #bindings: Binding[] = [];

  private constructor(
    engine: Engine,
    readonly signature: string,
  ) {
    this.#engine = engine;
  }

  static async parse(signature: string): Promise<SchemaInfo> {
    if (typeof signature !== 'string') invalidInput('a signature must be a string');
    const schema = new SchemaInfo(await getEngine(), signature);
    schema.isMutable();
    return schema;
  }

  /** Whether the call writes that slot or argument; with neither, whether it writes any. */
  isMutable(slotOrName?: Slot | string): boolean {
    return this.#ask(
      'isMutable',
      slotOrName === undefined || typeof slotOrName === 'string' ? slotOrName : toNativeSlot(slotOrName),
    );
  }

  mayAlias(a: Slot, b: Slot): boolean {
    return this.#ask('mayAlias', toNativeSlot(a), toNativeSlot(b));
  }

  /** Whether `a` may be or hold `b`; if `bidirectional`, or the reverse. */
  mayContainAlias(a: Slot, b: Slot, bidirectional = true): boolean {
    return this.#ask(bidirectional ? 'mayContainAlias' : 'mayHoldAlias', toNativeSlot(a), toNativeSlot(b));
  }

  isNondeterministic(): boolean {
    return this.#ask('isNondeterministic');
  }

  hasArgument(name: string): boolean {
    return this.#ask('hasArgument', checkName(name));
  }

  hasInputArgumentNamed(name: string): boolean {
    return this.hasArgument(name);
  }

  /** Binding again replaces the value. */
  addArgumentValue(name: string, value: unknown): void {
    this.#bind([[checkName(name), value]]);
  }

  /** By position, where `undefined` and `null` are gaps, or by name. After an error nothing is bound. */
  addArgumentValues(
    values: readonly unknown[] | ReadonlyMap<string, unknown> | Readonly<Record<string, unknown>>,
  ): void {
    if (Array.isArray(values))
      return this.#bind([...values.entries()].filter(([, value]) => value !== undefined && value !== null));
    if (!isRecord(values)) invalidInput('the values must be an array, a Map or an object');
    const entries =
      classOf(values) === 'Map' ? [...(values as unknown as Map<unknown, unknown>)] : Object.entries(values);
    this.#bind(entries.map(([name, value]) => [checkName(name), value]));
  }

  #bind(entries: [string | number, unknown][]): void {
    const kept = this.#bindings.filter(([key]) => !entries.some(([other]) => other === key));
    const bindings = [...kept, ...entries.map(([key, value]): Binding => [key, this.#describe(value)])];
    this.#ask('isMutable', undefined, undefined, bindings);
    this.#bindings = bindings;
  }

  #describe(value: unknown): NativeArgument {
    if (typeof value !== 'object' || value === null)
      return { flag: typeof value === 'boolean' ? value : undefined, storage: 0, contents: [] };
    // A Set visits what is added while it is iterated, and each object once.
    const reached = new Set([value]);
    for (const item of reached) {
      if (storageOf(item) !== item) continue;
      const members: unknown[] =
        classOf(item) === 'Map' ? [...(item as Map<unknown, unknown>).values()] : Object.values(item);
      for (const member of members) if (typeof member === 'object' && member !== null) reached.add(member);
    }
    const [storage = 0, ...contents] = Array.from(reached, (item) => this.#numberOf(storageOf(item)));
    return { storage, contents };
  }

  #numberOf(storage: object): number {
    const number = this.#storages.get(storage) ?? ++this.#storageCount;
    this.#storages.set(storage, number);
    return number;
  }

  #ask(query: SchemaQuery, a?: NativeSlot | string, b?: NativeSlot, bindings = this.#bindings): boolean {
    return this.#engine.call(() => this.#engine.native.askSchema(this.signature, bindings, query, a, b));
  }
}
