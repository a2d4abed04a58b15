// Diffs, with line numbers, coloured code and tinted rows. Long lines wrap, so nothing of a change is out of sight.
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import type { FileChange } from "../../protocol/items.ts";
import { clean, linked, oneLine, shortPath, withBackground, wrapAfter } from "../text.ts";
import { type Style, style } from "../theme.ts";
import type { RowRange } from "../views/pager.ts";
import { type Columns, changedWords } from "./changed-words.ts";
import { highlight } from "./highlight.ts";

export interface DiffLine {
  /** `⋮` stands for the lines between two hunks. */
  sign: "+" | "-" | " " | "⋮";
  number: number;
  text: string;
}

const GAP: DiffLine = { sign: "⋮", number: 0, text: "" };

function parseHunks(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let before = 0;
  let after = 0;
  for (const line of diff.split(/\r?\n/)) {
    const sign = line[0];
    const text = line.slice(1);
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (header) {
      before = Number(header[1]);
      after = Number(header[2]);
      if (lines.length > 0) lines.push(GAP);
    } else if (sign === "-") lines.push({ sign, number: before++, text });
    else if (sign === "+") lines.push({ sign, number: after++, text });
    else if (sign === " ") {
      lines.push({ sign, number: after++, text });
      before++;
    }
  }
  return lines;
}

export function linesOf({ kind, diff }: FileChange): DiffLine[] {
  if (kind.type === "update") return parseHunks(diff);
  const texts = diff ? diff.replace(/\r?\n$/, "").split(/\r?\n/) : [];
  return texts.map((text, index) => ({ sign: kind.type === "add" ? "+" : "-", number: index + 1, text }));
}

/** Keeps one unchanged line on each side of a change. */
export function withLessContext(lines: DiffLine[]): DiffLine[] {
  const isChange = (index: number) => lines[index]?.sign === "+" || lines[index]?.sign === "-";
  const kept: DiffLine[] = [];
  for (const [index, line] of lines.entries()) {
    if (line !== GAP && (isChange(index - 1) || isChange(index) || isChange(index + 1))) kept.push(line);
    else if (kept.length > 0 && kept.at(-1) !== GAP) kept.push(GAP);
  }
  return kept.at(-1) === GAP ? kept.slice(0, -1) : kept;
}

/** The added and removed lines, as `(+2 -1)`. */
export function counts(lines: DiffLine[]): string {
  const count = (sign: string) => sign + lines.filter((line) => line.sign === sign).length;
  return `(${style.success(count("+"))} ${style.error(count("-"))})`;
}

export function nameOf({ path, kind }: FileChange, cwd: string): string {
  const destination = kind.type === "update" && kind.move_path;
  const link = (file: string) => linked(shortPath(file, cwd), pathToFileURL(file));
  return destination ? `${shortPath(path, cwd)} → ${link(destination)}` : link(path);
}

/** The changed words of each line, by its index. The removed lines of a run are paired with the added ones, in order. */
function marksOf(lines: DiffLine[]): Map<number, Columns[]> {
  const marks = new Map<number, Columns[]>();
  const signs = lines.map(({ sign }) => sign).join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g)) {
    for (let offset = 0; offset < Math.min(removed.length, added.length); offset++) {
      const before = index + offset;
      const after = before + removed.length;
      const words = changedWords(clean(lines[before]?.text ?? ""), clean(lines[after]?.text ?? ""));
      marks.set(before, words.removed).set(after, words.added);
    }
  }
  return marks;
}

function withMarks(text: string, marks: Columns[], mark: Style): string {
  let marked = "";
  let at = 0;
  for (const [from, to] of marks) {
    marked += Bun.sliceAnsi(text, at, from) + mark(Bun.sliceAnsi(text, from, to));
    at = to;
  }
  return at > 0 ? marked + Bun.sliceAnsi(text, at) : text;
}

const digitsOf = (lines: DiffLine[]): number =>
  String(lines.reduce((highest, line) => Math.max(highest, line.number), 0)).length;

/** The rows of each line. */
function rowsByLine(lines: DiffLine[], path: string, width: number, digits = digitsOf(lines)): string[][] {
  const code = highlight(lines.map((line) => clean(line.text)).join("\n"), extname(path).slice(1));
  const marks = marksOf(lines);
  return lines.map(({ sign, number }, index) => {
    if (sign === "⋮") return [style.dim("⋮".padStart(digits + 4))];
    const paint = { "+": style.success, "-": style.error, " ": style.dim }[sign];
    const coloured = withMarks(
      code[index] ?? "",
      marks.get(index) ?? [],
      sign === "+" ? style.addedWords : style.removedWords,
    );
    const text = sign === " " ? coloured : (sign === "+" ? style.addedText : style.removedText)(coloured);
    const rows = wrapAfter(`    ${style.dim(String(number).padStart(digits))} ${paint(sign)}`, text, width);
    return sign === " " ? rows : withBackground(rows, width, sign === "+" ? style.added : style.removed);
  });
}

export const renderLines = (lines: DiffLine[], path: string, width: number): string[] =>
  rowsByLine(lines, path, width).flat();

interface FileDiff {
  head: string[];
  hunks: string[];
}

/** A changed line can look like the start of a file, so the lines of each hunk are counted. */
function filesOf(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  let left = 0;
  for (const line of diff.split("\n").filter(Boolean)) {
    let file = files.at(-1);
    const isNamed = file?.head.some((each) => /^(\+\+\+|Binary files) /.test(each));
    if (
      !file ||
      line.startsWith("diff --git ") ||
      (isNamed && left <= 0 && /^(---|old mode|Binary files) /.test(line))
    ) {
      file = { head: [], hunks: [] };
      files.push(file);
    }
    const [header, before = 1, after = 1] = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))?/.exec(line) ?? [];
    left = header ? Number(before) + Number(after) : left - (line[0] === " " ? 2 : line[0] === "\\" ? 0 : 1);
    (header || file.hunks.length > 0 ? file.hunks : file.head).push(line);
  }
  return files;
}

/** A name can hold spaces, so Git's header is split where its two halves are alike. */
const SAME_NAMES = /^diff --git ("?)(?:a\/)?(.*) (\1(?:b\/)?\2)$/s;

function pathIn(head: string[]): string {
  const names = head.flatMap((line) => {
    const named = /^(?:---|\+\+\+) (.*)|^Binary files (.*) and (.*) differ$|^diff --git .* ("?b\/.*)/s.exec(line) ?? [];
    return named.slice(1).filter((name) => name && name !== "/dev/null");
  });
  const name = (SAME_NAMES.exec(head[0] ?? "")?.[3] ?? names.at(-1) ?? "").replace(/^("?)[ab]\/|\t.*/g, "$1");
  try {
    return name.startsWith('"') ? JSON.parse(name) : name;
  } catch {
    // Git's own quoting has octal escapes, which JSON lacks. Such a name is only shown.
    return name;
  }
}

/** The rows of one hunk. A file's first hunk has its heading too, and a file without hunks has only that. */
export interface HunkRows extends RowRange {
  path: string;
  /** The hunk's `@@` line. */
  header: string | undefined;
}

/** How many lines are coloured at once. */
const PIECE_LINES = 200;

/** Unified diffs of any number of files, with or without Git's headers. A line is coloured once it comes into sight. */
export class DiffRows {
  readonly rows: string[] = [];
  readonly hunks: HunkRows[] = [];
  private readonly plainPieces = new Set<RowRange & { draw(): string[] }>();

  constructor(private readonly width: number) {}

  add(diff: string): this {
    const { rows, hunks, width } = this;
    for (const [position, file] of filesOf(diff).entries()) {
      const path = pathIn(file.head);
      const notes = file.head.filter((line) => !/^(diff|index|---|\+\+\+) /.test(line));
      const lines = parseHunks(`${file.hunks.join("\n")}\n`);
      const headers = file.hunks.filter((line) => line.startsWith("@@")).values();
      if (position > 0) rows.push("");
      let from = rows.length;
      const endHunk = (to: number) => hunks.push({ path, header: headers.next().value, from, to });
      rows.push(...wrapAfter("  ", `${style.bold(oneLine(path))} ${lines.length > 0 ? counts(lines) : ""}`, width));
      rows.push(...notes.flatMap((note) => wrapAfter("    ", style.dim(clean(note)), width)));
      for (const gap of this.addLines(lines, path)) {
        endHunk(gap);
        from = gap + 1;
      }
      endHunk(rows.length);
    }
    return this;
  }

  /** Gives their colours to the rows in a range, and returns all the rows. */
  colour({ from, to }: RowRange = { from: 0, to: this.rows.length }): string[] {
    for (const piece of this.plainPieces) {
      if (piece.to <= from || piece.from >= to) continue;
      this.plainPieces.delete(piece);
      const drawn = piece.draw();
      // Were the counts to differ, the plain rows would at least be whole.
      if (drawn.length === piece.to - piece.from) this.rows.splice(piece.from, drawn.length, ...drawn);
    }
    return this.rows;
  }

  /** Adds plain rows, and returns those that stand between two hunks. */
  private addLines(lines: DiffLine[], path: string): number[] {
    const { rows, width } = this;
    const digits = digitsOf(lines);
    const gaps: number[] = [];
    for (let first = 0; first < lines.length; first += PIECE_LINES) {
      const piece = lines.slice(first, first + PIECE_LINES);
      const from = rows.length;
      for (const line of piece) {
        if (line === GAP) gaps.push(rows.length);
        for (const row of wrapAfter(
          `    ${String(line.number).padStart(digits)} ${line.sign}`,
          clean(line.text),
          width,
        ))
          rows.push(row);
      }
      this.plainPieces.add({ from, to: rows.length, draw: () => rowsByLine(piece, path, width, digits).flat() });
    }
    return gaps;
  }
}

export const renderUnifiedDiff = (diff: string, width: number): string[] => new DiffRows(width).add(diff).colour();
