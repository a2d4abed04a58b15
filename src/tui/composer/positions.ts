// Positions in a text. Each is an offset between two graphemes, so no edit splits an emoji or an accented letter.
import { lazy } from "../../host/lazy.ts";

const segmenter = lazy(() => new Intl.Segmenter());

export const graphemes = (text: string): Intl.Segments => segmenter().segment(text);

/** No real grapheme is longer than this, and the limit keeps a step cheap in a long draft. */
const MAX_GRAPHEME_LENGTH = 64;

export function before(text: string, at: number): number {
  const from = Math.max(0, at - MAX_GRAPHEME_LENGTH);
  return from + (graphemes(text.slice(from, at)).containing(at - from - 1)?.index ?? 0);
}

export function after(text: string, at: number): number {
  return at + (graphemes(text.slice(at, at + MAX_GRAPHEME_LENGTH)).containing(0)?.segment.length ?? 0);
}

export const lineStart = (text: string, at: number): number => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf("\n", at);
  return end < 0 ? text.length : end;
}

export type Kind = "space" | "word" | "symbol";

export function kindAt(text: string, at: number): Kind {
  const character = text.slice(at, at + 2);
  if (/^(\s|$)/.test(character)) return "space";
  return /^[\p{L}\p{N}_]/u.test(character) ? "word" : "symbol";
}

/** Moves right for as long as the grapheme to the right passes the test. */
export function skipRight(text: string, from: number, passes: (at: number) => boolean): number {
  let at = from;
  while (at < text.length && passes(at)) at = after(text, at);
  return at;
}

export function skipLeft(text: string, from: number, passes: (at: number) => boolean): number {
  let at = from;
  while (at > 0 && passes(before(text, at))) at = before(text, at);
  return at;
}

export function wordLeft(text: string, from: number, kindOf = kindAt): number {
  const end = skipLeft(text, from, (at) => kindOf(text, at) === "space");
  const kind = kindOf(text, before(text, end));
  return skipLeft(text, end, (at) => kindOf(text, at) === kind);
}

export function wordRight(text: string, from: number, kindOf = kindAt): number {
  const start = skipRight(text, from, (at) => kindOf(text, at) === "space");
  const kind = kindOf(text, start);
  return skipRight(text, start, (at) => kindOf(text, at) === kind);
}
