// Says why a hunk does not fit, with enough of the file that the patch can be mended without reading it again.
import { findLines, findNearest } from "./search.ts";

const LINES_AROUND = 2;
const MOST_LINES_EACH_SIDE = 12;

function numbered(file: string[], from: number, to: number): string {
  const first = Math.max(from, 0);
  return file
    .slice(first, to)
    .map((line, index) => `${first + index + 1}|${line}`)
    .join("\n");
}

/** `from` is the index of the line at which the search began. */
export function describeNearest(file: string[], sought: string[], from: number): string {
  const start = findLines(file, sought).next().value ?? findNearest(file, sought, from);
  if (start === undefined) {
    return `Nothing in the file is like it. It begins:\n${sought.find((line) => line.trim()) ?? ""}`;
  }
  const differing = sought.findIndex((line, offset) => line.trim() !== file[start + offset]?.trim());
  const focus = start + Math.max(differing, 0);
  const lines = numbered(
    file,
    Math.max(start - LINES_AROUND, focus - MOST_LINES_EACH_SIDE),
    Math.min(start + sought.length + LINES_AROUND, focus + MOST_LINES_EACH_SIDE + 1),
  );
  if (differing >= 0) {
    const where = focus < file.length ? `At line ${focus + 1}` : "After the last line";
    return `The nearest lines are:\n${lines}\n${where} the patch has instead:\n${sought[differing]}`;
  }
  return `Its text is at line ${start + 1}, but hunks go in the file's order, below their @@ lines, and do not overlap:\n${lines}`;
}
