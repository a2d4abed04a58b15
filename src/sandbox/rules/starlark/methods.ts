// The methods of lists and dicts, and the lookup of any value's method.
import { UserError } from "../../../host/errors.ts";
import { type Arguments, type Native, nativeFunction } from "./arguments.ts";
import type { Budget } from "./budget.ts";
import { repr } from "./formatting.ts";
import { applyAugmented, boundOf, itemAt, positionIn } from "./operators.ts";
import { STRING_METHODS } from "./string-methods.ts";
import { Callable, Dict, equals, itemsOf, Tuple, typeOf, type Value } from "./values.ts";

function indexIn(list: Value[], [sought = null, from, to]: Arguments, budget: Budget): number {
  const end = boundOf(to, list.length, list.length);
  for (let index = boundOf(from, list.length, 0); index < end; index++) {
    if (equals(list[index] ?? null, sought, budget)) return index;
  }
  throw new UserError(`the list does not hold ${repr(sought, budget)}`);
}

/** The items after `index` move, and that is paid for. */
function splice(list: Value[], index: number, count: number, added: Value[], budget: Budget): Value | undefined {
  budget.spend(list.length - index);
  return list.splice(index, count, ...added)[0];
}

const LIST_METHODS: Record<string, Native<Value[]>> = {
  append: ["item", ([item = null], _budget, list) => void list.push(item)],
  clear: ["", (_args, _budget, list) => void list.splice(0)],
  extend: ["items", ([items = null], budget, list) => void applyAugmented("+", list, items, budget)],
  index: ["item start? end?", (args, budget, list) => BigInt(indexIn(list, args, budget))],
  insert: [
    "index item",
    ([index, item = null], budget, list) => splice(list, boundOf(index, list.length, 0), 0, [item], budget),
  ],
  pop: ["index?", ([index = -1n], budget, list) => splice(list, positionIn(list, index), 1, [], budget)],
  remove: ["item", (args, budget, list) => void splice(list, indexIn(list, args, budget), 1, [], budget)],
};

/** Adds the entries of each source, which is a dict or holds pairs. */
export function updateDict(sources: Arguments, budget: Budget, dict: Dict): Dict {
  for (const source of sources.filter((each) => each !== undefined)) {
    const pairs =
      source instanceof Dict ? source.pairs() : itemsOf(source, budget).map((pair) => itemsOf(pair, budget));
    for (const [key = null, value, extra] of pairs) {
      if (value === undefined || extra !== undefined) throw new UserError("a dict is made of pairs");
      dict.set(key, value);
    }
  }
  return dict;
}

function valueOr([key = null, fallback = null]: Arguments, dict: Dict): Value {
  const value = dict.get(key);
  return value === undefined ? fallback : value;
}

const DICT_METHODS: Record<string, Native<Dict>> = {
  get: ["key default?", (args, _budget, dict) => valueOr(args, dict)],
  items: ["", (_args, _budget, dict) => dict.pairs().map((pair) => new Tuple(pair))],
  keys: ["", (_args, budget, dict) => itemsOf(dict, budget)],
  values: ["", (_args, _budget, dict) => dict.pairs().map(([, value]) => value)],
  update: ["pairs? **named", (...args) => void updateDict(...args)],
  clear: [
    "",
    (_args, _budget, dict) => {
      for (const [key] of dict.pairs()) dict.delete(key);
      return null;
    },
  ],
  pop: [
    "key default?",
    ([key = null, fallback], budget, dict) => {
      const value = fallback === undefined ? itemAt(dict, key, budget) : valueOr([key, fallback], dict);
      dict.delete(key);
      return value;
    },
  ],
  popitem: [
    "",
    (_args, _budget, dict) => {
      const [first] = dict.pairs();
      if (!first) throw new UserError("the dict is empty");
      dict.delete(first[0]);
      return new Tuple(first);
    },
  ],
  setdefault: [
    "key default?",
    (args, _budget, dict) => {
      const value = valueOr(args, dict);
      dict.set(args[0] ?? null, value);
      return value;
    },
  ],
};

export function methodNames(owner: Value): string[] {
  if (typeof owner === "string") return Object.keys(STRING_METHODS);
  return Object.keys(Array.isArray(owner) ? LIST_METHODS : owner instanceof Dict ? DICT_METHODS : {});
}

export function methodOf(owner: Value, name: string, budget: Budget): Callable {
  const from = <Self>(methods: Record<string, Native<Self>>, self: Self) => {
    const method = Object.hasOwn(methods, name) && methods[name];
    if (!method) throw new UserError(`a ${typeOf(owner)} has no method named ${name}`);
    return nativeFunction(name, method, budget, self);
  };
  if (Array.isArray(owner)) return from(LIST_METHODS, owner);
  if (owner instanceof Dict) return from(DICT_METHODS, owner);
  if (typeof owner !== "string") return from({}, owner);
  const method = from(STRING_METHODS, owner);
  return new Callable(name, (positional, named) => {
    budget.spendCharacters(owner.length);
    return method.call(positional, named);
  });
}
