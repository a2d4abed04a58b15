// Diffs, with line numbers, coloured code and tinted rows. Long lines wrap, so nothing of a change is out of sight.
import { extname } from "node:path";
import type { FileChange } from "../../protocol/items.ts";
import { clean, oneLine, shortPath, withBackground, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { RowRange } from "../views/pager.ts";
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

/** The added and removed lines, as `(+2 -1)`. */
export function counts(lines: DiffLine[]): string {
  const count = (sign: string) => sign + lines.filter((line) => line.sign === sign).length;
  return `(${style.success(count("+"))} ${style.error(count("-"))})`;
}

export function nameOf({ path, kind }: FileChange, cwd: string): string {
  const destination = kind.type === "update" && kind.move_path;
  return shortPath(path, cwd) + (destination ? ` → ${shortPath(destination, cwd)}` : "");
}

/** The rows of each line. */
function rowsByLine(lines: DiffLine[], path: string, width: number): string[][] {
  const digits = String(lines.reduce((highest, line) => Math.max(highest, line.number), 0)).length;
  const code = highlight(lines.map((line) => clean(line.text)).join("\n"), extname(path).slice(1));
  return lines.map(({ sign, number }, index) => {
    if (sign === "⋮") return [style.dim("⋮".padStart(digits + 4))];
    const paint = { "+": style.success, "-": style.error, " ": style.dim }[sign];
    // A tint needs the terminal's background. Where that is not known, the text takes the colour of its sign.
    const text =
      sign === " " || style.appearance.background ? (code[index] ?? "") : paint(Bun.stripANSI(code[index] ?? ""));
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

/** A unified diff of any number of files, with or without Git's headers. */
export function layOutDiff(diff: string, width: number): { rows: string[]; hunks: HunkRows[] } {
  const rows: string[] = [];
  const hunks: HunkRows[] = [];
  for (const file of filesOf(diff)) {
    const path = pathIn(file.head);
    const notes = file.head.filter((line) => !/^(diff|index|---|\+\+\+) /.test(line));
    const lines = parseHunks(`${file.hunks.join("\n")}\n`);
    const headers = file.hunks.filter((line) => line.startsWith("@@")).values();
    if (rows.length > 0) rows.push("");
    let from = rows.length;
    const endHunk = () => hunks.push({ path, header: headers.next().value, from, to: rows.length });
    rows.push(...wrapAfter("  ", `${style.bold(oneLine(path))} ${lines.length > 0 ? counts(lines) : ""}`, width));
    rows.push(...notes.flatMap((note) => wrapAfter("    ", style.dim(clean(note)), width)));
    for (const [index, drawn] of rowsByLine(lines, path, width).entries()) {
      if (lines[index] === GAP) {
        endHunk();
        from = rows.length + drawn.length;
      }
      for (const row of drawn) rows.push(row);
    }
    endHunk();
  }
  return { rows, hunks };
}

export const renderUnifiedDiff = (diff: string, width: number): string[] => layOutDiff(diff, width).rows;
