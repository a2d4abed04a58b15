// Vim's text objects, such as the `iw` of `ciw`.
import type { Range } from "../layout.ts";
import { kindAt, lineEnd, lineStart, skipLeft, skipRight } from "../positions.ts";
import { bigKindAt } from "./motions.ts";

type TextObject = (text: string, cursor: number, isAround: boolean) => Range | undefined;

/** Extends a range over the blanks after it, or else over the blanks before it. */
function withBlanks(text: string, { from, to }: Range): Range {
  const isBlank = (at: number) => text[at] === " " || text[at] === "\t";
  return isBlank(to) ? { from, to: skipRight(text, to, isBlank) } : { from: skipLeft(text, from, isBlank), to };
}

function word(kindOf: typeof kindAt): TextObject {
  return (text, cursor, isAround) => {
    const like = (other: number) => (at: number) => text[at] !== "\n" && kindOf(text, at) === kindOf(text, other);
    const range = { from: skipLeft(text, cursor, like(cursor)), to: skipRight(text, cursor, like(cursor)) };
    if (!isAround) return range;
    if (kindOf(text, cursor) !== "space") return withBlanks(text, range);
    return { from: range.from, to: skipRight(text, range.to, like(range.to)) };
  };
}

/** The first `wanted` in one direction that no `other` on the way has paired with; -1 if there is none. */
function unpaired(text: string, start: number, step: 1 | -1, wanted: string, other: string): number {
  for (let at = start, depth = 0; at >= 0 && at < text.length; at += step) {
    if (text[at] === other) depth++;
    else if (text[at] === wanted && depth-- === 0) return at;
  }
  return -1;
}

function brackets(open: string, close: string): TextObject {
  return (text, cursor, isAround) => {
    const enclosing = unpaired(text, text[cursor] === close ? cursor - 1 : cursor, -1, open, close);
    const from = enclosing >= 0 ? enclosing : text.indexOf(open, cursor);
    const to = unpaired(text, from + 1, 1, close, open);
    if (from < 0 || to < 0) return undefined;
    return isAround ? { from, to: to + 1 } : { from: from + 1, to };
  };
}

function quotes(mark: string): TextObject {
  return (text, cursor, isAround) => {
    const start = lineStart(text, cursor);
    const pairs = text
      .slice(start, lineEnd(text, cursor))
      .matchAll(new RegExp(`${mark}(\\\\.|[^\\\\${mark}])*${mark}`, "g"));
    const pair = pairs
      .map((found) => ({ from: start + found.index, to: start + found.index + found[0].length }))
      .find(({ to }) => to > cursor);
    return pair && (isAround ? withBlanks(text, pair) : { from: pair.from + 1, to: pair.to - 1 });
  };
}

export const TEXT_OBJECTS: Record<string, TextObject | undefined> = {
  word: word(kindAt),
  big_word: word(bigKindAt),
  parentheses: brackets("(", ")"),
  brackets: brackets("[", "]"),
  braces: brackets("{", "}"),
  double_quote: quotes('"'),
  single_quote: quotes("'"),
  backtick: quotes("`"),
};
