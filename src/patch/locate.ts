// Finds where each hunk belongs: in order, and by the strictest comparison that matches anywhere.
import { UserError } from "../host/errors.ts";
import type { Hunk, HunkLine } from "./parse.ts";

export interface PlacedHunk {
  /** The index of the first line of the file that the hunk covers. */
  start: number;
  lines: HunkLine[];
}

function asciiPunctuation(line: string): string {
  if (!/[^\t-~]/.test(line)) return line;
  return line
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " ");
}

const SPELLINGS: ((line: string) => string)[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) => asciiPunctuation(line.trim()),
];

function findLines(file: string[], sought: string[], from: number, atEnd = false): number | undefined {
  const last = file.length - sought.length;
  for (const spell of SPELLINGS) {
    const wanted = sought.map(spell);
    for (let start = atEnd ? Math.max(from, last) : from; start <= last; start++) {
      let matched = 0;
      while (matched < wanted.length && wanted[matched] === spell(file[start + matched] ?? "")) matched++;
      if (matched === wanted.length) return start;
    }
  }
  return undefined;
}

const oldText = (lines: HunkLine[]): string[] => lines.filter(({ mark }) => mark !== "+").map(({ text }) => text);

/** Models often take a file's final newline for a blank last line. This is the hunk without that mistake. */
function withoutFinalBlank(lines: HunkLine[]): HunkLine[] {
  const index = lines.findLastIndex(({ mark }) => mark !== "+");
  if (lines[index]?.text !== "" || oldText(lines).length === 1) return lines;
  const setsOffAddition = lines[index].mark === " " && index < lines.length - 1;
  return setsOffAddition ? lines.with(index, { mark: "+", text: "" }) : lines.toSpliced(index, 1);
}

function notFound(file: string[], sought: string[], what: string, from: number): UserError {
  const advice =
    findLines(file.slice(0, from + sought.length), sought, 0) === undefined
      ? "Read the file again and copy whole lines from it exactly"
      : "The text is earlier in the file: hunks go in the file's order, below their @@ lines, and do not overlap";
  return new UserError(
    `could not find ${what}${from > 0 ? ` after line ${from}` : ""}. ${advice}:\n${sought.join("\n")}`,
  );
}

/** `file` holds the lines without their endings. */
export function locateHunks(file: string[], hunks: Hunk[]): PlacedHunk[] {
  let cursor = 0;
  const placed = hunks.map(({ anchors, lines, atEndOfFile }): PlacedHunk => {
    for (const anchor of anchors) {
      const index = findLines(file, [anchor], cursor);
      if (index === undefined) throw notFound(file, [anchor], "this @@ line", cursor);
      cursor = index + 1;
    }
    const isAnchored = anchors.length > 0;
    if (oldText(lines).length === 0) return { start: isAnchored && !atEndOfFile ? cursor : file.length, lines };
    // Failing all else, the hunk may begin by repeating its anchor.
    for (const from of isAnchored ? [cursor, cursor - 1] : [cursor]) {
      for (const reading of new Set([lines, withoutFinalBlank(lines)])) {
        const sought = oldText(reading);
        const start = findLines(file, sought, from, atEndOfFile);
        if (start === undefined) continue;
        cursor = start + sought.length;
        return { start, lines: reading };
      }
    }
    throw notFound(file, oldText(lines), atEndOfFile ? "these lines at the end" : "these lines", cursor);
  });
  return placed.sort((a, b) => a.start - b.start);
}
