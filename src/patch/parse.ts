// Reads the text of a patch. It forgives what has only one meaning, and names the line of anything else.
import { UserError } from "../host/errors.ts";
import { bodyOf, HEADER, isBlank, type Line, parseError, trimBlanks } from "./envelope.ts";

export interface HunkLine {
  mark: " " | "-" | "+";
  text: string;
}

export interface Hunk {
  /** Lines to pass, in order, before the hunk's own are sought. */
  anchors: string[];
  lines: HunkLine[];
  atEndOfFile: boolean;
  /** The first number in a header such as `@@ -7,3 +7,4 @@`. A hunk that only adds goes after that line. */
  lineNumber?: number;
}

export type Section =
  | { type: "add"; path: string; lines: string[] }
  | { type: "delete"; path: string }
  | { type: "update"; path: string; moveTo?: string; hunks: Hunk[] };

export type Patch = Section[];

const MOVE = "*** Move to:";
const END_OF_FILE = "*** End of File";
const LINE_NUMBERS = /^@@ *-(\d+)(?:,\d+)? +\+\d+(?:,\d+)? *(?:@@|$)/;
const NO_NEWLINE = "\\ No newline at end of file";

function pathIn(line: Line, rest: string): string {
  const path = rest.trim();
  if (!path) throw parseError(line, "the path is missing");
  if (path.includes("\0") || /(^|\/)\.{0,2}$/.test(path)) throw parseError(line, "that cannot be the path of a file");
  return path;
}

function addedLines(body: Line[]): string[] {
  const lines = trimBlanks(body);
  if (lines[0]?.text.trim() === "@@" || LINE_NUMBERS.test(lines[0]?.text ?? "")) lines.shift();
  if (lines.at(-1)?.text.trim() === END_OF_FILE) lines.pop();
  return lines.map((line) => {
    if (line.text.startsWith("+") || line.text === "") return line.text.slice(1);
    throw parseError(line, 'every line of an added file starts with "+"');
  });
}

/** A patch keeps a file's last line as open as it was, so it can follow a diff only where both sides agree on that. */
function withoutNewlineNotes(lines: Line[]): Line[] {
  const notes = [...lines.keys()].filter((index) => lines[index]?.text === NO_NEWLINE);
  const [first = 0] = notes;
  const note = lines[first];
  if (note && notes.length === 1 && !lines[first - 1]?.text.startsWith(" ")) {
    throw parseError(note, "a patch cannot add or remove a file's last newline, so leave this line out");
  }
  return lines.filter(({ text }) => text !== NO_NEWLINE);
}

function parseHunk(lines: Line[]): Hunk {
  const hunk: Hunk = { anchors: [], lines: [], atEndOfFile: false };
  // An empty line is context that lost its space, except after a pure addition, where it is only a gap.
  const seeksLines = lines.some(({ text }) => /^[ -]/.test(text));
  for (const line of seeksLines ? lines : trimBlanks(lines)) {
    const mark = line.text[0] ?? " ";
    if (hunk.atEndOfFile) {
      if (!isBlank(line)) throw parseError(line, '"*** End of File" must be the last line of its hunk');
    } else if (line.text.startsWith("@@")) {
      const lineNumber = line.text.match(LINE_NUMBERS)?.[1];
      if (lineNumber) hunk.lineNumber = Number(lineNumber);
      const anchor = line.text.replace(LINE_NUMBERS, "@@").replace(/^@@ ?/, "");
      if (anchor.trim()) hunk.anchors.push(anchor);
    } else if (line.text.trimEnd() === END_OF_FILE) {
      hunk.atEndOfFile = true;
    } else if (mark === " " || mark === "-" || mark === "+") {
      hunk.lines.push({ mark, text: line.text.slice(1) });
    } else {
      throw parseError(line, 'a line of a hunk starts with a space (context), "-" or "+"');
    }
  }
  const [first] = lines;
  if (first && hunk.anchors.length > 0 && hunk.lines.length === 0) throw parseError(first, "this hunk has no lines");
  return hunk;
}

function parseHunks(lines: Line[]): Hunk[] {
  const opens = (line: Line | undefined): boolean => line?.text.startsWith("@@") ?? false;
  const starts = [...lines.keys()].filter((index) => index === 0 || (opens(lines[index]) && !opens(lines[index - 1])));
  return starts
    .map((start, index) => parseHunk(withoutNewlineNotes(lines.slice(start, starts[index + 1]))))
    .filter((hunk) => hunk.lines.length > 0);
}

function parseSection(header: Line, body: Line[]): Section {
  const [, verb, rest] = header.text.trim().match(HEADER) ?? [];
  if (rest === undefined)
    throw parseError(header, 'expected "*** Add File:", "*** Update File:" or "*** Delete File:"');
  const path = pathIn(header, rest);
  if (verb === "Add") return { type: "add", path, lines: addedLines(body) };
  const [first] = trimBlanks(body);
  if (verb === "Delete") {
    if (first) throw parseError(first, 'nothing goes under "*** Delete File:"');
    return { type: "delete", path };
  }
  if (first?.text.startsWith(MOVE)) {
    const hunks = parseHunks(body.slice(body.indexOf(first) + 1));
    return { type: "update", path, moveTo: pathIn(first, first.text.slice(MOVE.length)), hunks };
  }
  const hunks = parseHunks(body);
  if (hunks.length === 0) throw parseError(header, "an update needs at least one hunk");
  return { type: "update", path, hunks };
}

export function parsePatch(text: string): Patch {
  const sections: { header: Line; body: Line[] }[] = [];
  for (const line of bodyOf(text)) {
    const open = sections.at(-1);
    // Within an update, an indented header is context: the file itself may be about patches.
    const isHeader = HEADER.test(open?.header.text.trim().startsWith("*** Update") ? line.text : line.text.trim());
    if (open && !isHeader) open.body.push(line);
    else if (!isBlank(line)) sections.push({ header: line, body: [] });
  }
  if (sections.length === 0) throw new UserError("The patch names no file to add, update or delete.");
  return sections.map(({ header, body }) => parseSection(header, body));
}

/** The same patch, with each of its paths passed through `spell`. */
export function respell(patch: Patch, spell: (path: string) => string): Patch {
  return patch.map((section) => {
    const moved = section.type === "update" && section.moveTo ? { moveTo: spell(section.moveTo) } : {};
    return { ...section, path: spell(section.path), ...moved };
  });
}
