// Finds where each hunk belongs. Hunks are sought in order, and the model is told whenever a place had to be guessed.
import { UserError } from "../host/errors.ts";
import { describeNearest } from "./mismatch.ts";
import type { Hunk, HunkLine } from "./parse.ts";
import { findAnchor, findLines } from "./search.ts";

/** Looking for the nearest lines reads the whole file, so only this many failures are described. */
export const MOST_FAILURES = 4;
const MOST_OTHER_PLACES = 5;

export interface PlacedHunk {
  /** The index of the first line of the file that the hunk covers. */
  start: number;
  lines: HunkLine[];
}

interface Match extends PlacedHunk {
  hunk: Hunk;
  /** The index of the line at which the search began. */
  from: number;
  /** The index of the line that the last anchor has matched. */
  anchorAt?: number;
}

const textWithout = (lines: HunkLine[], left: HunkLine["mark"]): string[] =>
  lines.filter(({ mark }) => mark !== left).map(({ text }) => text);
const oldText = (lines: HunkLine[]): string[] => textWithout(lines, "+");
const endOf = ({ start, lines }: PlacedHunk): number => start + oldText(lines).length;
const isChange = ({ mark }: HunkLine): boolean => mark !== " ";

/** Models often take a file's final newline for a blank last line. This is the hunk without that mistake. */
function withoutFinalBlank(lines: HunkLine[]): HunkLine[] {
  const index = lines.findLastIndex(({ mark }) => mark !== "+");
  if (lines[index]?.text !== "" || oldText(lines).length === 1) return lines;
  const setsOffAddition = lines[index].mark === " " && index < lines.length - 1;
  return setsOffAddition ? lines.with(index, { mark: "+", text: "" }) : lines.toSpliced(index, 1);
}

/** Neighbouring hunks may share context, so only what is left of them must not overlap. */
function withoutOuterContext({ start, lines }: PlacedHunk): PlacedHunk {
  const first = Math.max(lines.findIndex(isChange), 0);
  return { start: start + first, lines: lines.slice(first, lines.findLastIndex(isChange) + 1) };
}

function overlap(one: PlacedHunk, other: PlacedHunk): boolean {
  const a = withoutOuterContext(one);
  const b = withoutOuterContext(other);
  if (a.lines.length === 0 || b.lines.length === 0) return false;
  return a.start === b.start || (a.start < endOf(b) && b.start < endOf(a));
}

/** Models miscount lines, so a line number only chooses among the places that fit. */
function choosePlace(file: string[], sought: string[], from: number, { atEndOfFile, lineNumber }: Hunk) {
  if (atEndOfFile) return findLines(file, sought, Math.max(from, file.length - sought.length)).next().value;
  if (lineNumber === undefined) return findLines(file, sought, from).next().value;
  const given = lineNumber - 1;
  if (given >= from && sought.every((line, offset) => line === file[given + offset])) return given;
  return [...findLines(file, sought, from)].sort((a, b) => Math.abs(a - given) - Math.abs(b - given))[0];
}

/** Models close an `@@` line as a diff does, and write `...` there for line numbers that they do not know. */
function plainAnchors({ anchors }: Hunk): string[] {
  return anchors.map((anchor) => anchor.replace(/(^| )@@ *$/, "")).filter((anchor) => !/^[ .…]*$/.test(anchor));
}

/** Returns the anchor that is missing, if one is. */
function matchFrom(file: string[], hunk: Hunk, cursor: number): Match | { missingAnchor?: string } {
  const { anchors, lines, atEndOfFile, lineNumber } = hunk;
  let anchorAt: number | undefined;
  for (const anchor of anchors) {
    anchorAt = findAnchor(file, anchor, cursor).next().value;
    // After line numbers, Git names the enclosing function in each of its hunks, and may cut that name short.
    if (anchorAt === undefined && lineNumber !== undefined) continue;
    if (anchorAt === undefined) return { missingAnchor: anchor };
    cursor = anchorAt + 1;
  }
  if (oldText(lines).length === 0) {
    const start = atEndOfFile ? file.length : (lineNumber ?? (anchorAt === undefined ? file.length : cursor));
    return { hunk, from: cursor, anchorAt, start: Math.min(start, file.length), lines };
  }
  // Failing all else, the hunk may begin by repeating its anchor.
  for (const from of anchorAt === undefined ? [cursor] : [cursor, anchorAt]) {
    for (const reading of new Set([lines, withoutFinalBlank(lines)])) {
      const start = choosePlace(file, oldText(reading), from, hunk);
      if (start !== undefined) return { hunk, from, anchorAt, start, lines: reading };
    }
  }
  return {};
}

/** A hunk that is out of order, or repeats an earlier hunk's anchor, is taken only if it has one possible place. */
function matchOutOfOrder(file: string[], hunk: Hunk): Match | undefined {
  const match = matchFrom(file, hunk, 0);
  if (!("start" in match)) return undefined;
  const sought = oldText(match.lines);
  const places = sought.length > 0 ? findLines(file, sought, match.from) : findAnchor(file, hunk.anchors.at(-1) ?? "");
  return places.drop(1).next().done ? match : undefined;
}

function describeFailure(file: string[], { lines, atEndOfFile }: Hunk, cursor: number, anchor?: string): string {
  if (anchor !== undefined) return `has an @@ line that was not found. ${describeNearest(file, [anchor], cursor)}`;
  const sought = oldText(lines);
  const isAnywhere = !findLines(file, sought).next().done;
  const adds = lines.some(({ mark, text }) => mark === "+" && text.trim());
  const applied = adds && !isAnywhere ? findLines(file, textWithout(lines, "-")).next().value : undefined;
  const hint = applied === undefined ? "" : ` Its new text is at line ${applied + 1} already.`;
  return `was not found${atEndOfFile ? " at the end of the file" : ""}.${hint} ${describeNearest(file, sought, cursor)}`;
}

/** The other places before `limit` that the hunk fits as well. An anchor rules out those under no line like it. */
function otherPlaces(file: string[], { hunk, start, lines, from, anchorAt }: Match, limit: number): number[] {
  const sought = oldText(lines);
  if (hunk.atEndOfFile || hunk.lineNumber === start + 1 || !lines.some(isChange)) return [];
  if (anchorAt !== undefined) {
    const [, next] = findAnchor(file, hunk.anchors.at(-1) ?? "", anchorAt, limit);
    if (next === undefined || hunk.anchors.length > 1) return [];
    if (sought.length === 0) return [next + 1];
    if (next < start) return otherPlaces(file, { hunk, start, lines, from }, limit);
    const later = findLines(file, sought, start, limit).find((place) => place >= next && place !== start);
    return later === undefined ? [] : [later];
  }
  if (sought.length === 0) return [];
  const others = findLines(file, sought, from, limit).filter((place) => place !== start);
  return [...others.take(MOST_OTHER_PLACES)];
}

/** Line numbers are those of the patched file. */
function describeGuesses(file: string[], matches: Match[]): string[] {
  const growth = ({ lines }: Match) => textWithout(lines, "-").length - oldText(lines).length;
  const lineOf = (index: number) =>
    matches.reduce((sum, each) => sum + (each.start < index ? growth(each) : 0), index + 1);
  const guesses = matches.entries().flatMap(([index, match]) => {
    const next = matches[index + 1]?.start ?? -1;
    const others = otherPlaces(file, match, next > match.start ? next : file.length + 1).map(lineOf);
    if (others.length === 0) return [];
    const places = `${others.length > 1 ? "lines" : "line"} ${others.join(", ")}`;
    return [`hunk ${index + 1} was applied at line ${lineOf(match.start)}, but it also fits at ${places}.`];
  });
  return [...guesses.take(MOST_FAILURES * MOST_OTHER_PLACES)];
}

/** `file` holds the lines without their endings. The result is in the file's order. */
export function locateHunks(file: string[], hunks: Hunk[]): { placed: PlacedHunk[]; guesses: string[] } {
  const matches: Match[] = [];
  const failures: string[] = [];
  let cursor = 0;
  let furthest = 0;
  for (const [index, given] of hunks.entries()) {
    const hunk = { ...given, anchors: plainAnchors(given) };
    const inOrder = matchFrom(file, hunk, cursor);
    const match = "start" in inOrder ? inOrder : matchOutOfOrder(file, hunk);
    const clash = match && match.start < furthest && matches.find((earlier) => overlap(earlier, match));
    if (match && !clash) {
      matches.push(match);
      const isAppended = oldText(match.lines).length === 0 && match.start === file.length;
      cursor = isAppended ? match.from : endOf(match);
      furthest = Math.max(furthest, cursor);
      continue;
    }
    const problem = clash
      ? `overlaps an earlier hunk at line ${match.start + 1}. Make them one hunk.`
      : describeFailure(file, hunk, cursor, "start" in inOrder ? undefined : inOrder.missingAnchor);
    if (failures.push(`hunk ${index + 1} ${problem}`) === MOST_FAILURES) break;
  }
  if (failures.length > 0) throw new UserError(failures.join("\n\nAlso, "));
  const placed = matches.map(withoutOuterContext).filter(({ lines }) => lines.length > 0);
  return { placed: placed.sort((a, b) => a.start - b.start), guesses: describeGuesses(file, matches) };
}
