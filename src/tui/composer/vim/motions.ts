// Where each of vim's motions leads. They are pure, so moving, selecting and operating all share them.
import type { Range } from "../layout.ts";
import {
  after,
  before,
  type Kind,
  kindAt,
  lineEnd,
  lineStart,
  skipLeft,
  skipRight,
  wordLeft,
  wordRight,
} from "../positions.ts";

export interface Target {
  at: number;
  /** What an operator takes: up to the target, the target's character too, or whole lines. */
  extent: "exclusive" | "inclusive" | "lines";
}

/** A motion returns undefined if it cannot be made. `count` is undefined when none was typed. */
type Motion = (text: string, from: number, count: number | undefined) => Target | undefined;
type Step = (text: string, from: number) => number;

export const bigKindAt = (text: string, at: number): Kind => (kindAt(text, at) === "space" ? "space" : "word");

export function firstNonBlank(text: string, at: number): number {
  return skipRight(text, lineStart(text, at), (index) => text[index] === " " || text[index] === "\t");
}

function repeated(extent: Target["extent"], step: Step): Motion {
  return (text, from, count = 1) => {
    let at = from;
    for (let done = 0; done < count; done++) at = step(text, at);
    return { at, extent };
  };
}

/** The start of the line that is so many below, or as far as there are lines. */
export function lineBelow(text: string, from: number, lines: number): number {
  let at = lineStart(text, from);
  for (let done = 0; done < lines && lineEnd(text, at) < text.length; done++) at = lineEnd(text, at) + 1;
  for (let done = 0; done > lines && at > 0; done--) at = lineStart(text, at - 1);
  return at;
}

function vertical(direction: 1 | -1): Motion {
  return (text, from, count = 1) => {
    const start = lineBelow(text, from, direction * count);
    return start === lineStart(text, from) ? undefined : { at: start, extent: "lines" };
  };
}

/** An empty line counts as a word. */
const isGap = (text: string, at: number): boolean => kindAt(text, at) === "space" && !text.startsWith("\n\n", at - 1);

function previousWord(kindOf: typeof kindAt): Step {
  return (text, from) => {
    const end = skipLeft(text, from, (at) => isGap(text, at));
    return text[end - 1] === "\n" ? end - 1 : wordLeft(text, end, kindOf);
  };
}

function nextWord(kindOf: typeof kindAt): Step {
  return (text, from) => {
    const end = kindOf(text, from) === "space" ? after(text, from) : wordRight(text, from, kindOf);
    return skipRight(text, end, (at) => isGap(text, at));
  };
}

function wordEnd(kindOf: typeof kindAt): Step {
  return (text, from) => before(text, wordRight(text, after(text, from), kindOf));
}

const toLine = (text: string, line: number): Target => ({
  at: firstNonBlank(text, lineBelow(text, 0, line - 1)),
  extent: "lines",
});

/** The motions, by their action's name without `move_` or `motion_`. */
export const MOTIONS: Record<string, Motion | undefined> = {
  left: repeated("exclusive", (text, at) => Math.max(lineStart(text, at), before(text, at))),
  right: repeated("exclusive", (text, at) => Math.min(lineEnd(text, at), after(text, at))),
  up: vertical(-1),
  down: vertical(1),
  word_forward: repeated("exclusive", nextWord(kindAt)),
  word_backward: repeated("exclusive", previousWord(kindAt)),
  word_end: repeated("inclusive", wordEnd(kindAt)),
  big_word_forward: repeated("exclusive", nextWord(bigKindAt)),
  big_word_backward: repeated("exclusive", previousWord(bigKindAt)),
  big_word_end: repeated("inclusive", wordEnd(bigKindAt)),
  line_start: repeated("exclusive", lineStart),
  first_non_blank: repeated("exclusive", firstNonBlank),
  line_end: (text, from, count = 1) => ({ at: lineEnd(text, lineBelow(text, from, count - 1)), extent: "exclusive" }),
  jump_top: (text, _, count = 1) => toLine(text, count),
  jump_bottom: (text, _, count = Number.POSITIVE_INFINITY) => toLine(text, count),
};

export interface Find {
  character: string;
  isForward: boolean;
  /** A till motion stops one character short, as `t` does. */
  isTill: boolean;
}

/** Finds a character within the line. A repeat of `t` skips the character that it is already beside. */
export function findCharacter(text: string, from: number, find: Find, count = 1, isRepeat = false): Target | undefined {
  const { character, isForward, isTill } = find;
  let at = isRepeat && isTill ? (isForward ? after : before)(text, from) : from;
  for (let done = 0; done < count; done++) {
    at = isForward ? text.indexOf(character, at + 1) : text.slice(0, at).lastIndexOf(character);
    if (at < lineStart(text, from) || at >= lineEnd(text, from)) return undefined;
  }
  if (isTill) at = (isForward ? before : after)(text, at);
  return { at, extent: isForward ? "inclusive" : "exclusive" };
}

/** The search wraps around the ends of the draft, as vim's does. */
export function findText(text: string, from: number, query: string, isForward: boolean): Target | undefined {
  const near = isForward ? text.indexOf(query, from + 1) : from > 0 ? text.lastIndexOf(query, from - 1) : -1;
  const at = near >= 0 ? near : isForward ? text.indexOf(query) : text.lastIndexOf(query);
  return at < 0 || !query ? undefined : { at, extent: "exclusive" };
}

/** What an operator acts on. Whole lines leave out the last one's line break. */
export interface Span extends Range {
  isLines?: boolean;
}

export function spanTo(text: string, cursor: number, { at, extent }: Target): Span {
  const from = Math.min(cursor, at);
  const to = Math.max(cursor, at);
  if (extent === "lines") return { from: lineStart(text, from), to: lineEnd(text, to), isLines: true };
  if (extent === "inclusive") return { from, to: after(text, to) };
  // A span that ends at the start of a line leaves out the line break before it.
  return { from, to: to > from && text[to - 1] === "\n" ? to - 1 : to };
}

/** What `dw` and `cw` take: they stop at the line's end, and `cw` leaves the space after the word. */
export function trimWordSpan(text: string, span: Span, isChange: boolean): Span {
  const taken = text.slice(span.from, span.to);
  const kept = isChange && /^\S/.test(taken) ? taken.trimEnd() : taken.replace(/\n\s*$/, "");
  return { from: span.from, to: span.from + kept.length };
}
