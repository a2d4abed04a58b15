// The methods of strings. Whoever calls one has paid for reading the string once.
import { UserError } from "../../../host/errors.ts";
import type { Arguments, Native } from "./arguments.ts";
import type { Budget } from "./budget.ts";
import { format, joined } from "./formatting.ts";
import { boundOf } from "./operators.ts";
import { asInt, asString, charactersOf, type Dict, isTrue, itemsOf, Tuple, type Value } from "./values.ts";

type Method = Native<string>;

const capitalize = (text: string): string => text.toLowerCase().replace(/^./u, (first) => first.toUpperCase());
const title = (text: string): string => text.replace(/\p{L}+/gu, capitalize);
const hasCase = (text: string): boolean => text.toLowerCase() !== text.toUpperCase();
const plain = (change: (text: string) => Value): Method => ["", (_args, _budget, text) => change(text)];

function separatorOf(given: Value | undefined): string {
  if (given === "") throw new UserError("the separator cannot be empty");
  return asString(given);
}

/** The part of `text` between the optional bounds, and where it starts. */
function within(text: string, [, from, to]: Arguments, budget: Budget): { part: string; start: number } {
  const characters = charactersOf(text, budget);
  const start = boundOf(from, characters.length, 0);
  return { part: characters.slice(start, boundOf(to, characters.length, characters.length)).join(""), start };
}

const find = (search: "indexOf" | "lastIndexOf", mustFind: boolean): Method => [
  "needle start? end?",
  (args, budget, text) => {
    const { part, start } = within(text, args, budget);
    const at = part[search](asString(args[0]));
    if (at < 0 && mustFind) throw new UserError("the string does not hold what is sought");
    return BigInt(at < 0 ? -1 : start + [...part.slice(0, at)].length);
  },
];

const hasAffix = (test: "startsWith" | "endsWith"): Method => [
  "affix start? end?",
  (args, budget, text) => {
    const { part } = within(text, args, budget);
    const affixes = (args[0] instanceof Tuple ? itemsOf(args[0], budget) : [args[0]]).map(asString);
    budget.spendCharacters(affixes.length * part.length);
    return affixes.some((affix) => part[test](affix));
  },
];

const strip = (sides: { left?: boolean; right?: boolean }): Method => [
  "chars?",
  ([chars = null], budget, text) => {
    const dropped = chars === null ? undefined : new Set(charactersOf(asString(chars), budget));
    const isKept = (character: string) => (dropped ? !dropped.has(character) : character.trim() !== "");
    const characters = [...text];
    const end = characters.findLastIndex(isKept) + 1;
    return end === 0
      ? ""
      : characters.slice(sides.left ? characters.findIndex(isKept) : 0, sides.right ? end : undefined).join("");
  },
];

const partition = (search: "indexOf" | "lastIndexOf"): Method => [
  "separator",
  ([given], _budget, text) => {
    const separator = separatorOf(given);
    const at = text[search](separator);
    if (at < 0) return new Tuple(search === "indexOf" ? [text, "", ""] : ["", "", text]);
    return new Tuple([text.slice(0, at), separator, text.slice(at + separator.length)]);
  },
];

/** A negative count means no limit. */
function limitOf(count: Value | undefined): number {
  const limit = asInt(count ?? -1n);
  return limit < 0 ? Number.POSITIVE_INFINITY : limit;
}

function splitAtMost(text: string, separator: string, limit: number): string[] {
  const parts = separator ? text.split(separator) : ["", ...text, ""];
  return parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
}

function split(text: string, separator: Value, limit: number, budget: Budget): string[] {
  budget.spend(text.length);
  if (separator !== null) return splitAtMost(text, separatorOf(separator), limit);
  const words = text.matchAll(/\S+/g).take(limit + 1);
  return Array.from(words, ({ 0: word, index }, count) => (count === limit ? text.slice(index) : word));
}

const backwards = (text: string): string => [...text].reverse().join("");

export const STRING_METHODS: Record<string, Method> = {
  capitalize: plain(capitalize),
  lower: plain((text) => text.toLowerCase()),
  upper: plain((text) => text.toUpperCase()),
  title: plain(title),
  elems: plain((text) => [...text]),
  codepoints: plain((text) => Array.from(text, (character) => BigInt(character.codePointAt(0) ?? 0))),
  isalnum: plain((text) => /^[\p{L}\p{N}]+$/u.test(text)),
  isalpha: plain((text) => /^\p{L}+$/u.test(text)),
  isdigit: plain((text) => /^\p{N}+$/u.test(text)),
  isspace: plain((text) => /^\s+$/.test(text)),
  islower: plain((text) => hasCase(text) && text === text.toLowerCase()),
  isupper: plain((text) => hasCase(text) && text === text.toUpperCase()),
  istitle: plain((text) => hasCase(text) && text === title(text)),
  find: find("indexOf", false),
  rfind: find("lastIndexOf", false),
  index: find("indexOf", true),
  rindex: find("lastIndexOf", true),
  startswith: hasAffix("startsWith"),
  endswith: hasAffix("endsWith"),
  strip: strip({ left: true, right: true }),
  lstrip: strip({ left: true }),
  rstrip: strip({ right: true }),
  partition: partition("indexOf"),
  rpartition: partition("lastIndexOf"),
  count: [
    "needle start? end?",
    (args, budget, text) => {
      const { part } = within(text, args, budget);
      return BigInt(splitAtMost(part, asString(args[0]), Number.POSITIVE_INFINITY).length - 1);
    },
  ],
  format: [
    "*values **named",
    ([values, named], budget, text) => format(text, itemsOf(values, budget), named as Dict, budget),
  ],
  join: ["items", ([items], budget, text) => joined(itemsOf(items, budget).map(asString), text, budget)],
  removeprefix: [
    "prefix",
    ([prefix], _budget, text) => (text.startsWith(asString(prefix)) ? text.slice(asString(prefix).length) : text),
  ],
  removesuffix: [
    "suffix",
    ([suffix], _budget, text) =>
      text.endsWith(asString(suffix)) ? text.slice(0, text.length - asString(suffix).length) : text,
  ],
  replace: [
    "old new count?",
    ([old, replacement, count], budget, text) => {
      const parts = splitAtMost(text, asString(old), limitOf(count));
      return joined(parts, asString(replacement), budget);
    },
  ],
  split: [
    "sep? maxsplit?",
    ([separator = null, count], budget, text) => split(text, separator, limitOf(count), budget),
  ],
  rsplit: [
    "sep? maxsplit?",
    ([separator = null, count], budget, text) =>
      split(backwards(text), separator === null ? null : backwards(asString(separator)), limitOf(count), budget)
        .map(backwards)
        .reverse(),
  ],
  splitlines: [
    "keepends?",
    ([keepsEnds = false], _budget, text) =>
      (text.match(/[^\r\n]*(?:\r\n|[\r\n])|[^\r\n]+/g) ?? []).map((line) =>
        isTrue(keepsEnds) ? line : line.replace(/\r?\n?$/, ""),
      ),
  ],
};
