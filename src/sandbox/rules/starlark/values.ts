// Starlark's values. An int is a bigint, a float a number, a list an array, and None is null.
import { UserError } from "../../../host/errors.ts";
import type { Budget } from "./budget.ts";

export type Value = null | boolean | bigint | number | string | Value[] | Tuple | Dict | Callable;

const MAX_INT_BITS = 256;

/** The pieces of an f-string or of a template for `format`. */
export const FIELD: RegExp = /(?<plain>[^{}]+)|(?<doubled>[{}])\k<doubled>|\{(?<field>[^{}]*)\}|./g;

export class Tuple {
  constructor(readonly items: Value[]) {}
}

export class Callable {
  constructor(
    readonly name: string,
    readonly call: (positional: Value[], named: Map<string, Value>) => Value,
  ) {}
}

export class Dict {
  private readonly entries = new Map<string, [Value, Value]>();

  constructor(
    private readonly budget: Budget,
    pairs: Iterable<[Value, Value]> = [],
  ) {
    for (const [key, value] of pairs) this.set(key, value);
  }

  get size(): number {
    return this.entries.size;
  }

  get(key: Value): Value | undefined {
    return this.entries.get(this.hash(key))?.[1];
  }

  set(key: Value, value: Value): void {
    const hash = this.hash(key);
    this.entries.set(hash, [this.entries.get(hash)?.[0] ?? key, value]);
  }

  delete(key: Value): void {
    this.entries.delete(this.hash(key));
  }

  pairs(): [Value, Value][] {
    this.budget.spend(this.size);
    return [...this.entries.values()];
  }

  private hash(key: Value): string {
    if (key instanceof Tuple) return this.budget.nested(() => `(${key.items.map((item) => this.hash(item))})`);
    if (key !== null && typeof key === "object") throw new UserError(`a ${typeOf(key)} cannot be a dict's key`);
    const hash = typeof key === "string" ? JSON.stringify(key) : String(key);
    this.budget.spendCharacters(hash.length);
    return hash;
  }
}

export function typeOf(value: Value): string {
  if (value === null) return "NoneType";
  if (Array.isArray(value)) return "list";
  if (value instanceof Tuple) return "tuple";
  if (value instanceof Dict) return "dict";
  if (value instanceof Callable) return "function";
  return { boolean: "bool", bigint: "int", number: "float" }[typeof value as string] ?? "string";
}

export const isNumber = (value: Value): value is bigint | number =>
  typeof value === "bigint" || typeof value === "number";

/** The items of a list or a tuple themselves, and no copy. */
export const sequenceOf = (value: Value): Value[] | undefined =>
  Array.isArray(value) ? value : value instanceof Tuple ? value.items : undefined;

export function isTrue(value: Value): boolean {
  return Boolean(value instanceof Dict ? value.size : (sequenceOf(value)?.length ?? value));
}

export function wrongType(value: Value | undefined, wanted: string): UserError {
  return new UserError(`expected ${wanted}, but got ${typeOf(value ?? null)}`);
}

export function checkedInt(value: bigint): bigint {
  if (BigInt.asIntN(MAX_INT_BITS, value) === value) return value;
  throw new UserError(`an int is over ${MAX_INT_BITS} bits, which is the limit`);
}

export function asInt(value: Value | undefined): number {
  if (typeof value !== "bigint") throw wrongType(value, "an int");
  return Number(value);
}

export function asString(value: Value | undefined): string {
  if (typeof value !== "string") throw wrongType(value, "a string");
  return value;
}

export function asCallable(value: Value): Callable {
  if (!(value instanceof Callable)) throw wrongType(value, "a function");
  return value;
}

/** A copy of what a loop goes through. A string is not iterable. */
export function itemsOf(value: Value | undefined, budget: Budget): Value[] {
  if (value instanceof Dict) return value.pairs().map(([key]) => key);
  const items = sequenceOf(value ?? null);
  if (!items) throw wrongType(value, "a list, a tuple or a dict");
  budget.spend(items.length);
  return [...items];
}

/** Strings are measured and indexed by code point. */
export function charactersOf(text: string, budget: Budget): string[] {
  budget.spendCharacters(text.length);
  return [...text];
}

export function equals(a: Value, b: Value, budget: Budget): boolean {
  return budget.nested(() => {
    if (typeof a === "string" && typeof b === "string") budget.spendCharacters(Math.min(a.length, b.length));
    if (isNumber(a) && isNumber(b)) return a <= b && a >= b;
    if (a === b || typeOf(a) !== typeOf(b)) return a === b;
    const matches = (mine: Value, theirs: Value | undefined) => theirs !== undefined && equals(mine, theirs, budget);
    if (a instanceof Dict && b instanceof Dict) {
      return a.size === b.size && a.pairs().every(([key, value]) => matches(value, b.get(key)));
    }
    const left = sequenceOf(a);
    const right = sequenceOf(b);
    return left !== undefined && left.length === right?.length && left.every((item, i) => matches(item, right[i]));
  });
}

/** The result is negative if `a` comes first. */
export function compare(a: Value, b: Value, budget: Budget): number {
  return budget.nested(() => {
    const left = sequenceOf(a);
    const right = sequenceOf(b);
    if (left && right && typeOf(a) === typeOf(b)) {
      for (let index = 0; index < Math.min(left.length, right.length); index++) {
        const order = compare(left[index] ?? null, right[index] ?? null, budget);
        if (order !== 0) return order;
      }
      return left.length - right.length;
    }
    if (typeof a === "string" && typeof b === "string") {
      budget.spendCharacters(Math.min(a.length, b.length));
      return a < b ? -1 : Number(a > b);
    }
    if ((isNumber(a) && isNumber(b)) || (typeof a === "boolean" && typeof b === "boolean"))
      return a < b ? -1 : Number(a > b);
    throw new UserError(`${typeOf(a)} and ${typeOf(b)} cannot be ordered`);
  });
}
