// Starlark's built-in functions. None of them reaches outside the file.
import { UserError } from "../../../host/errors.ts";
import type { Arguments, Native } from "./arguments.ts";
import type { Budget } from "./budget.ts";
import { joined, repr, str } from "./formatting.ts";
import { methodNames, methodOf, updateDict } from "./methods.ts";
import { indexableItems } from "./operators.ts";
import {
  asCallable,
  asInt,
  asString,
  charactersOf,
  checkedInt,
  compare,
  Dict,
  isNumber,
  isTrue,
  itemsOf,
  Tuple,
  typeOf,
  type Value,
  wrongType,
} from "./values.ts";

const BASES: Record<string, number> = { "0b": 2, "0o": 8, "0x": 16 };
const LAST_CODE_POINT = 0x10ffff;

function sorted(items: Value[], key: Value, direction: number, budget: Budget): Value[] {
  const keyed = items.map((item) => ({ item, key: key === null ? item : asCallable(key).call([item], new Map()) }));
  return keyed.sort((a, b) => direction * compare(a.key, b.key, budget)).map(({ item }) => item);
}

const extreme = (direction: number): Native => [
  "*items key?",
  ([given, key = null], budget) => {
    const args = itemsOf(given, budget);
    const [first] = sorted(args.length === 1 ? itemsOf(args[0], budget) : args, key, direction, budget);
    if (first === undefined) throw new UserError("there is nothing to choose from");
    return first;
  },
];

function toInt([value = 0n, givenBase = 10n]: Arguments, budget: Budget): bigint {
  if (typeof value === "bigint" || typeof value === "boolean") return BigInt(value);
  if (typeof value === "number" && Number.isFinite(value)) return checkedInt(BigInt(Math.trunc(value)));
  const text = asString(value);
  budget.spend(text.length);
  const [, sign, unsigned = ""] = /^([+-]?)(.*)$/s.exec(text.toLowerCase()) ?? [];
  const prefixBase = BASES[unsigned.slice(0, 2)];
  const base = asInt(givenBase) || (prefixBase ?? 10);
  const digits = Array.from(unsigned.slice(prefixBase === base ? 2 : 0), (digit) => Number.parseInt(digit, base));
  if (digits.length === 0 || digits.some(Number.isNaN)) throw new UserError(`"${text}" is not an int in base ${base}`);
  const size = digits.reduce((sum, digit) => checkedInt(sum * BigInt(base) + BigInt(digit)), 0n);
  return sign === "-" ? -size : size;
}

function toFloat([value = 0]: Arguments, budget: Budget): number {
  if (typeof value === "object") throw wrongType(value, "a number or a string");
  budget.spendCharacters(String(value).length);
  if (value === "" || Number.isNaN(Number(value))) throw new UserError(`"${value}" is not a float`);
  return Number(value);
}

function range([first, second, by = 1n]: Arguments, budget: Budget): Value[] {
  const start = second === undefined ? 0 : asInt(first);
  const step = asInt(by);
  if (step === 0) throw new UserError("a range's step cannot be zero");
  const length = Math.ceil((asInt(second ?? first) - start) / step);
  budget.spend(length);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}

function zip([given]: Arguments, budget: Budget): Value[] {
  const lists = itemsOf(given, budget).map((each) => itemsOf(each, budget));
  const length = lists.reduce((shortest, { length }) => Math.min(shortest, length), lists[0]?.length ?? 0);
  return Array.from({ length }, (_, index) => new Tuple(lists.map((list) => list[index] ?? null)));
}

export const BUILTINS: Record<string, Native> = {
  all: ["items", ([items], budget) => itemsOf(items, budget).every(isTrue)],
  any: ["items", ([items], budget) => itemsOf(items, budget).some(isTrue)],
  bool: ["value?", ([value = false]) => isTrue(value)],
  dict: ["pairs? **named", (args, budget) => updateDict(args, budget, new Dict(budget))],
  dir: ["value", ([value = null]) => methodNames(value).sort()],
  float: ["value?", toFloat],
  hasattr: ["value name", ([value = null, name]) => methodNames(value).includes(asString(name))],
  int: ["value? base?", toInt],
  len: [
    "value",
    ([value = null], budget) => BigInt(value instanceof Dict ? value.size : indexableItems(value, budget).length),
  ],
  list: ["items?", ([items = []], budget) => itemsOf(items, budget)],
  max: extreme(-1),
  min: extreme(1),
  range: ["start stop? step?", range],
  repr: ["value", ([value = null], budget) => repr(value, budget)],
  reversed: ["items", ([items], budget) => itemsOf(items, budget).reverse()],
  str: ["value", ([value = null], budget) => str(value, budget)],
  tuple: ["items?", ([items = []], budget) => new Tuple(itemsOf(items, budget))],
  type: ["value", ([value = null]) => typeOf(value)],
  zip: ["*lists", zip],
  abs: [
    "number",
    ([value = null]) => {
      if (!isNumber(value)) throw wrongType(value, "a number");
      return value < 0 ? -value : value;
    },
  ],
  chr: [
    "code",
    ([given]) => {
      const code = asInt(given);
      if (code < 0 || code > LAST_CODE_POINT) throw new UserError(`${code} is not a code point`);
      return String.fromCodePoint(code);
    },
  ],
  enumerate: [
    "items start?",
    ([items, start = 0n], budget) =>
      itemsOf(items, budget).map((item, index) => new Tuple([BigInt(asInt(start) + index), item])),
  ],
  fail: [
    "*reasons",
    ([reasons], budget) => {
      throw new UserError(
        `fail: ${joined(
          itemsOf(reasons, budget).map((reason) => str(reason, budget)),
          " ",
          budget,
        )}`,
      );
    },
  ],
  getattr: [
    "value name default?",
    ([value = null, name, fallback], budget) =>
      fallback === undefined || methodNames(value).includes(asString(name))
        ? methodOf(value, asString(name), budget)
        : fallback,
  ],
  hash: [
    "text",
    ([text], budget) => {
      const units = joined([asString(text)], "", budget).split("");
      return BigInt(units.reduce((hash, unit) => (Math.imul(hash, 31) + unit.charCodeAt(0)) | 0, 0));
    },
  ],
  ord: [
    "character",
    ([text], budget) => {
      const [only, extra] = charactersOf(asString(text), budget);
      if (!only || extra) throw new UserError("ord takes one character");
      return BigInt(only.codePointAt(0) ?? 0);
    },
  ],
  sorted: [
    "items key? reverse?",
    ([items, key = null, reverse = false], budget) =>
      sorted(itemsOf(items, budget), key, isTrue(reverse) ? -1 : 1, budget),
  ],
};
