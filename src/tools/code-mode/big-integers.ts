// Integers past 2^53 between a script and an MCP tool. The script holds them as BigInts, and they cross to and from
// its realm as marked strings.
import { UserError } from "../../host/errors.ts";
import { replaceLongNumbers } from "../../host/exact-numbers.ts";

export const BIG_MARK = "\u{f8ff}bigint:";
const INTEGER = /^-?\d+$/;

/** Turns the marked strings in JSON text back into numbers. */
export const withoutMarks = (json: string): string => json.replace(/"\u{f8ff}bigint:(-?\d+)"/gu, "$1");

/** A tool's result, as JSON for the realm. */
export function withMarks(json: string): string {
  return replaceLongNumbers(json, (source) => (INTEGER.test(source) ? `"${BIG_MARK}${source}"` : source));
}

/** A plain number past 2^53 has been rounded. The digits that were meant are known only if the script spells them out. */
function digitsMeant(rounded: number, source: string): string {
  const literals = source.match(/(?<![\w.])\d{16,}(?![\w.])/g) ?? [];
  const [digits, other] = new Set(literals.filter((literal) => Number(literal) === Math.abs(rounded)));
  if (digits && !other) return (rounded < 0 ? "-" : "") + BigInt(digits);
  throw new UserError(`${rounded} is past 2^53, so it may have lost digits, and was not sent. Pass a BigInt instead.`);
}

/** A script's input for a tool that takes exact numbers. */
export function withExactNumbers(input: unknown, source: string): unknown {
  return JSON.parse(JSON.stringify(input), (_, value: unknown) => {
    if (typeof value === "string" && value.startsWith(BIG_MARK)) return JSON.rawJSON(value.slice(BIG_MARK.length));
    const isRounded = typeof value === "number" && INTEGER.test(String(value)) && !Number.isSafeInteger(value);
    return isRounded ? JSON.rawJSON(digitsMeant(value, source)) : value;
  });
}
