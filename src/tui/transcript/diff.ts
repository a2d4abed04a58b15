// Diffs, with line numbers, coloured code and tinted rows. Long lines wrap, so nothing of a change is out of sight.
import { extname } from "node:path";
import type { FileChange } from "../../protocol/items.ts";
import { band, clean, hang, indent, oneLine, shortPath, wrap } from "../text.ts";
import { appearance, style } from "../theme.ts";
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
  let [before, after] = [0, 0];
  for (const line of diff.split(/\r?\n/)) {
    const [sign, text] = [line[0], line.slice(1)];
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (header) {
      [before, after] = [Number(header[1]), Number(header[2])];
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

/** `(+2 -1)` */
export function counts(lines: DiffLine[]): string {
  const count = (sign: string) => sign + lines.filter((line) => line.sign === sign).length;
  return `(${style.success(count("+"))} ${style.error(count("-"))})`;
}

export function nameOf({ path, kind }: FileChange, cwd: string): string {
  const destination = kind.type === "update" && kind.move_path;
  return shortPath(path, cwd) + (destination ? ` → ${shortPath(destination, cwd)}` : "");
}

export function renderLines(lines: DiffLine[], path: string, width: number): string[] {
  const digits = String(lines.reduce((highest, line) => Math.max(highest, line.number), 0)).length;
  const code = highlight(lines.map((line) => clean(line.text)).join("\n"), extname(path).slice(1));
  return lines.flatMap(({ sign, number }, index) => {
    if (sign === "⋮") return style.dim("⋮".padStart(digits + 4));
    const paint = { "+": style.success, "-": style.error, " ": style.dim }[sign];
    // A tint needs the terminal's background. Where that is not known, the text takes the colour of its sign.
    const text = sign === " " || appearance.background ? (code[index] ?? "") : paint(Bun.stripANSI(code[index] ?? ""));
    const rows = hang(`    ${style.dim(String(number).padStart(digits))} ${paint(sign)}`, text, width);
    return sign === " " ? rows : band(rows, width, sign === "+" ? style.added : style.removed);
  });
}

/** A unified diff of any number of files, as Git writes it. */
export function renderUnifiedDiff(diff: string, width: number): string[] {
  const opening = /^diff --git /m.test(diff) ? /^(?=diff --git )/m : /^(?=--- .*\n\+\+\+ .*\n@@ )/m;
  return diff.split(opening).flatMap((file, index) => {
    const start = file.search(/^@@ /m);
    const head = (start < 0 ? file : file.slice(0, start)).trimEnd().split("\n");
    const named = head.findLast((line) => /^(---|\+\+\+) (?!\/dev\/null)/.test(line))?.slice(4);
    const path = (named ?? head[0]?.replace(/^diff --git .* (?="?b\/)/, "") ?? "").replace(/^("?)[ab]\/|\t.*/g, "$1");
    const notes = head.slice(1).filter((line) => !/^(index|---|\+\+\+) /.test(line));
    const lines = start < 0 ? [] : parseHunks(file.slice(start));
    return [
      ...(index > 0 ? [""] : []),
      ...hang("  ", `${style.bold(oneLine(path))} ${lines.length > 0 ? counts(lines) : ""}`, width),
      ...indent(
        notes.flatMap((note) => wrap(style.dim(clean(note)), width - 4)),
        "    ",
      ),
      ...renderLines(lines, path, width),
    ];
  });
}
