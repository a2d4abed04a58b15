// Reads the text of a patch. It forgives what has only one meaning, and names the line of anything else.
import { UserError } from "../host/errors.ts";

export interface HunkLine {
  mark: " " | "-" | "+";
  text: string;
}

export interface Hunk {
  /** Lines to pass, in order, before the hunk's own are sought. */
  anchors: string[];
  lines: HunkLine[];
  atEndOfFile: boolean;
}

export type Section =
  | { type: "add"; path: string; lines: string[] }
  | { type: "delete"; path: string }
  | { type: "update"; path: string; moveTo?: string; hunks: Hunk[] };

export type Patch = Section[];

interface Line {
  number: number;
  text: string;
}

const HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/s;
const MOVE = "*** Move to:";

const isBlank = (line: Line): boolean => line.text.trim() === "";

function parseError(line: Line, problem: string): UserError {
  return new UserError(`Line ${line.number} of the patch, ${JSON.stringify(line.text.slice(0, 200))}: ${problem}.`);
}

function trimBlanks(lines: Line[]): Line[] {
  const isFilled = (line: Line): boolean => !isBlank(line);
  return lines.slice(lines.findIndex(isFilled), lines.findLastIndex(isFilled) + 1);
}

/** The lines between Begin Patch and End Patch, less a heredoc around them. */
function bodyOf(text: string): Line[] {
  let lines = trimBlanks(text.split(/\r?\n/).map((text, index) => ({ number: index + 1, text })));
  const delimiter = lines[0]?.text.trim().match(/^(?:apply_?patch *)?<< *(['"]?)(\w+)\1$/)?.[2];
  if (delimiter && lines.at(-1)?.text.trim() === delimiter) lines = trimBlanks(lines.slice(1, -1));
  const first = lines[0];
  const last = lines.at(-1);
  if (!first || !last) throw new UserError("The patch is empty.");
  if (first.text.trim() !== "*** Begin Patch") throw parseError(first, 'a patch starts with "*** Begin Patch"');
  if (last.text.trim() !== "*** End Patch") throw parseError(last, 'a patch ends with "*** End Patch"');
  return lines.slice(1, -1);
}

function pathIn(line: Line, rest: string): string {
  const path = rest.trim();
  if (!path) throw parseError(line, "the path is missing");
  if (path.includes("\0") || /(^|\/)\.{0,2}$/.test(path)) throw parseError(line, "that cannot be the path of a file");
  return path;
}

function addedText(line: Line): string {
  if (!line.text.startsWith("+")) throw parseError(line, 'every line of an added file starts with "+", blank ones too');
  return line.text.slice(1);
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
      if (line.text.slice(2).trim()) hunk.anchors.push(line.text.replace(/^@@ ?/, ""));
    } else if (line.text.trimEnd() === "*** End of File") {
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
    .map((start, index) => parseHunk(lines.slice(start, starts[index + 1])))
    .filter((hunk) => hunk.lines.length > 0);
}

function parseSection(header: Line, body: Line[]): Section {
  const [, verb, rest] = header.text.trim().match(HEADER) ?? [];
  if (rest === undefined)
    throw parseError(header, 'expected "*** Add File:", "*** Update File:" or "*** Delete File:"');
  const path = pathIn(header, rest);
  if (verb === "Add") return { type: "add", path, lines: trimBlanks(body).map(addedText) };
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
