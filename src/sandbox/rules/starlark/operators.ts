// What operators, indexes and slices do.
import { UserError } from "../../../host/errors.ts";
import type { Budget } from "./budget.ts";
import { interpolate, joined, repr } from "./formatting.ts";
import {
  asInt,
  asString,
  charactersOf,
  checkedInt,
  compare,
  Dict,
  equals,
  isNumber,
  isTrue,
  itemsOf,
  sequenceOf,
  Tuple,
  typeOf,
  type Value,
  wrongType,
} from "./values.ts";

/** A longer shift would pass the limit on ints, or leave only the sign. */
const LONGEST_SHIFT = 512n;

function shiftCount(count: bigint): bigint {
  if (count < 0n) throw new UserError("a shift cannot be negative");
  return count > LONGEST_SHIFT ? LONGEST_SHIFT : count;
}

const remainder = (a: bigint, b: bigint): bigint => ((a % b) + b) % b;

const ON_INTS: Record<string, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "//": (a, b) => (a - remainder(a, b)) / b,
  "%": remainder,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << shiftCount(b),
  ">>": (a, b) => a >> shiftCount(b),
};

const ON_FLOATS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": (a, b) => Math.floor(a / b),
  "%": (a, b) => a - b * Math.floor(a / b),
};

const COMPARISONS: Record<string, (a: Value, b: Value, budget: Budget) => boolean> = {
  "==": equals,
  "!=": (...args) => !equals(...args),
  "<": (...args) => compare(...args) < 0,
  "<=": (...args) => compare(...args) <= 0,
  ">": (...args) => compare(...args) > 0,
  ">=": (...args) => compare(...args) >= 0,
  in: isIn,
  "not in": (...args) => !isIn(...args),
};

function isIn(item: Value, holder: Value, budget: Budget): boolean {
  if (holder instanceof Dict) return holder.get(item) !== undefined;
  if (typeof holder !== "string") return itemsOf(holder, budget).some((each) => equals(each, item, budget));
  budget.spendCharacters(holder.length);
  return holder.includes(asString(item));
}

const sameKindAs = (model: Value, items: Value[]): Value => (model instanceof Tuple ? new Tuple(items) : items);

function repeat(value: Value, times: bigint, budget: Budget): Value | undefined {
  const count = Math.max(0, Number(times));
  if (typeof value === "string") {
    budget.spendCharacters(value.length * count);
    return value === "" ? "" : value.repeat(count);
  }
  const items = sequenceOf(value);
  if (!items) return undefined;
  budget.spend(items.length * count);
  return sameKindAs(
    value,
    Array.from({ length: items.length * count }, (_, index) => items[index % items.length] ?? null),
  );
}

function arithmetic(operator: string, a: Value, b: Value, budget: Budget): Value | undefined {
  if (isNumber(a) && isNumber(b)) {
    if (!b && ["/", "//", "%"].includes(operator)) throw new UserError("a number is divided by zero");
    const onInts = ON_INTS[operator];
    if (onInts && typeof a === "bigint" && typeof b === "bigint") return checkedInt(onInts(a, b));
    return ON_FLOATS[operator]?.(Number(a), Number(b));
  }
  if (operator === "%" && typeof a === "string") return interpolate(a, b, budget);
  if (operator === "*" && typeof b === "bigint") return repeat(a, b, budget);
  if (operator === "*" && typeof a === "bigint") return repeat(b, a, budget);
  if (operator === "|" && a instanceof Dict && b instanceof Dict) return new Dict(budget, [...a.pairs(), ...b.pairs()]);
  if (operator !== "+" || typeOf(a) !== typeOf(b)) return undefined;
  if (typeof a === "string") return joined([a, asString(b)], "", budget);
  return sequenceOf(a) && sameKindAs(a, [...itemsOf(a, budget), ...itemsOf(b, budget)]);
}

export function applyBinary(operator: string, a: Value, b: Value, budget: Budget): Value {
  const result = COMPARISONS[operator]?.(a, b, budget) ?? arithmetic(operator, a, b, budget);
  if (result === undefined) throw new UserError(`${operator} does not work on ${typeOf(a)} and ${typeOf(b)}`);
  return result;
}

/** `+=` changes a list in place, and `|=` a dict. */
export function applyAugmented(operator: string, a: Value, b: Value, budget: Budget): Value {
  if (operator === "+" && Array.isArray(a)) for (const item of itemsOf(b, budget)) a.push(item);
  else if (operator === "|" && a instanceof Dict && b instanceof Dict) for (const pair of b.pairs()) a.set(...pair);
  else return applyBinary(operator, a, b, budget);
  return a;
}

export function applyUnary(operator: string, value: Value): Value {
  if (operator === "not") return !isTrue(value);
  if (operator === "~" && typeof value === "bigint") return ~value;
  if (operator === "~" || !isNumber(value)) throw new UserError(`${operator} does not work on ${typeOf(value)}`);
  return operator === "-" ? -value : value;
}

export function positionIn(items: Value[], index: Value): number {
  const given = asInt(index);
  if (given >= items.length || given < -items.length) throw new UserError(`the index ${given} is out of range`);
  return given < 0 ? given + items.length : given;
}

export function indexableItems(owner: Value, budget: Budget): Value[] {
  const items = typeof owner === "string" ? charactersOf(owner, budget) : sequenceOf(owner);
  if (!items) throw wrongType(owner, "a string, a list or a tuple");
  return items;
}

export function itemAt(owner: Value, index: Value, budget: Budget): Value {
  if (owner instanceof Dict) {
    const value = owner.get(index);
    if (value === undefined) throw new UserError(`the dict has no key ${repr(index, budget)}`);
    return value;
  }
  const items = indexableItems(owner, budget);
  return items[positionIn(items, index)] ?? null;
}

export function setItem(owner: Value, index: Value, value: Value): void {
  if (owner instanceof Dict) owner.set(index, value);
  else if (Array.isArray(owner)) owner[positionIn(owner, index)] = value;
  else throw wrongType(owner, "a list or a dict");
}

/** Where a slice starts or ends in a sequence of this length. */
export function boundOf(given: Value | undefined, length: number, fallback: number, lowest = 0): number {
  if (given === undefined || given === null) return fallback;
  const index = asInt(given);
  return Math.max(lowest, Math.min(index < 0 ? index + length : index, length + lowest));
}

export function slice(owner: Value, [from, to, by]: Value[], budget: Budget): Value {
  const items = indexableItems(owner, budget);
  const { length } = items;
  const step = asInt(by ?? 1n);
  if (step === 0) throw new UserError("a slice's step cannot be zero");
  const start = step > 0 ? boundOf(from, length, 0) : boundOf(from, length, length - 1, -1);
  const end = step > 0 ? boundOf(to, length, length) : boundOf(to, length, -1, -1);
  const picked = Array.from({ length: Math.ceil((end - start) / step) }, (_, i) => items[start + i * step] ?? null);
  budget.spend(picked.length);
  return typeof owner === "string" ? picked.join("") : sameKindAs(owner, picked);
}
