// Turns values into text: `str`, `repr`, `%` and `format`.
import { UserError } from "../../../host/errors.ts";
import type { Budget } from "./budget.ts";
import { Callable, type Dict, FIELD, isNumber, Tuple, type Value, wrongType } from "./values.ts";

const RADIXES: Record<string, number> = { d: 10, o: 8, x: 16, X: 16 };

/** The text is paid for before it is made. */
export function joined(parts: string[], separator: string, budget: Budget): string {
  budget.spendCharacters(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

export function repr(value: Value, budget: Budget): string {
  const inner = (item: Value) => budget.nested(() => repr(item, budget));
  const all = (items: Value[]) => joined(items.map(inner), ", ", budget);
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (isNumber(value)) return typeof value === "number" && Number.isSafeInteger(value) ? `${value}.0` : String(value);
  if (typeof value === "string") return joined([JSON.stringify(value)], "", budget);
  if (value instanceof Callable) return value.name;
  if (value instanceof Tuple) return `(${all(value.items)}${value.items.length === 1 ? "," : ""})`;
  if (Array.isArray(value)) return `[${all(value)}]`;
  const entries = value.pairs().map(([key, item]) => `${inner(key)}: ${inner(item)}`);
  return `{${joined(entries, ", ", budget)}}`;
}

export const str = (value: Value, budget: Budget): string => (typeof value === "string" ? value : repr(value, budget));

function convert(letter: string, value: Value, budget: Budget): string {
  if (letter === "s" || letter === "r") return (letter === "s" ? str : repr)(value, budget);
  if (!/^[doxXeEfFgG]$/.test(letter)) throw new UserError(`%${letter} is not a format`);
  if (!isNumber(value) || !Number.isFinite(Number(value))) throw wrongType(value, `a number for %${letter}`);
  const radix = RADIXES[letter];
  const float = Number(value);
  const digits = radix
    ? BigInt(typeof value === "bigint" ? value : Math.trunc(value)).toString(radix)
    : ({ e: float.toExponential(6).replace(/(?<=e.)\d$/, "0$&"), f: float.toFixed(6) }[letter.toLowerCase()] ??
      repr(float, budget));
  return /[A-Z]/.test(letter) ? digits.toUpperCase() : digits;
}

export function interpolate(template: string, given: Value, budget: Budget): string {
  const values = given instanceof Tuple ? given.items : [given];
  let used = 0;
  const parts = Array.from(template.matchAll(/[^%]+|%(.?)/gs), ([text, letter]) => {
    if (letter === undefined || letter === "%") return letter ?? text;
    const value = values[used++];
    if (value === undefined) throw new UserError("the format has too few values");
    return convert(letter, value, budget);
  });
  if (used < values.length) throw new UserError("the format has too many values");
  budget.spend(parts.length);
  return joined(parts, "", budget);
}

export function format(template: string, positional: Value[], named: Dict, budget: Budget): string {
  let used = 0;
  const parts = Array.from(template.matchAll(FIELD), ({ groups: { plain, doubled, field } = {} }) => {
    const literal = plain ?? doubled;
    if (literal !== undefined) return literal;
    if (field === undefined) throw new UserError("a brace in a format must be matched or doubled");
    const name = field.replace(/![rs]$/, "");
    const value = /^\d*$/.test(name) ? positional[name ? Number(name) : used++] : named.get(name);
    if (value === undefined) throw new UserError(`the format has no value for {${field}}`);
    return (field.endsWith("!r") ? repr : str)(value, budget);
  });
  budget.spend(parts.length);
  return joined(parts, "", budget);
}
