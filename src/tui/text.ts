// Laying out styled text in rows. Text from outside goes through `clean` or `oneLine` before it is styled.
import { homedir } from "node:os";
import { relative, sep } from "node:path";
import { hyperlink, sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { isInside } from "../host/paths.ts";
import { printable } from "../host/printable.ts";
import { type Style, style } from "./theme.ts";

/** Ends every style but the background, after text that was cut off inside one. */
export const UNSTYLE = "\x1b[22;23;24;27;29;39m";

/** A text's width as the renderer measures it. Bun's own measure does not know the cursor's marker. */
export const widthOf: (text: string) => number = visibleWidth;

export const clean = (text: string): string => printable(text).replaceAll("\t", "    ");

export const oneLine = (text: string): string => clean(text).replaceAll("\n", "\\n");

/** Cuts a row that is too wide, and marks the cut. Plain text stays plain, so a menu can take it as a label. */
export function truncate(row: string, width: number): string {
  if (widthOf(row) <= width) return row;
  return width < 1 ? "" : `${sliceByColumn(row, 0, width - 1, true)}…${row.includes("\x1b") ? UNSTYLE : ""}`;
}

export const pad = (row: string, width: number): string => row + " ".repeat(Math.max(0, width - widthOf(row)));

/** A longer line is data, such as minified code. Bun wraps it twenty times as fast, but keeps the spaces at the breaks. */
export const LONG_LINE = 2000;

/** Wraps text between words where it can. Only the space at a break is dropped. */
export function wrap(text: string, width: number): string[] {
  const room = Math.max(2, width);
  if (text.length > LONG_LINE && !text.includes("\n"))
    return Bun.wrapAnsi(text, room, { hard: true, trim: false }).split("\n");
  if (!text.includes("\n") && widthOf(text) <= room) return [text];
  return wrapTextWithAnsi(text, room);
}

/** Puts `first` before the first row, and `rest` before the others. */
export function indent(rows: readonly string[], first: string, rest = " ".repeat(widthOf(first))): string[] {
  return rows.map((row, index) => (index === 0 ? first : rest) + row);
}

/** Wraps text behind a marker, such as a bullet. */
export function wrapAfter(marker: string, text: string, width: number, rest?: string): string[] {
  return indent(wrap(text, width - Math.max(widthOf(marker), widthOf(rest ?? ""))), marker, rest);
}

export function withBackground(rows: readonly string[], width: number, background: Style = style.surface): string[] {
  return rows.map((row) => background(pad(truncate(row, width), width)));
}

/** The bar under the cursor of a list. */
export const selectedRow = (row: string, width: number): string =>
  style.bold(style.inverse(style.accent(pad(truncate(Bun.stripANSI(row), width), width))));

/** One row with text at both ends. The left text is truncated first. */
export function justify(left: string, right: string, width: number): string {
  const room = width - widthOf(right);
  return right && room > 8 ? pad(truncate(left, room - 2), room) + right : truncate(left, width);
}

/** Makes a label a link, in a terminal that knows OSC 8. Others show only the label. A URL holds no control code. */
export function linked(label: string, url: URL): string {
  return hyperlink(label, url.href);
}

/** Formats key hints as `enter select · esc back`. A hint whose key is unbound is left out. */
export function hints(...pairs: [key: string | undefined, does: string][]): string {
  return pairs.flatMap(([key, does]) => (key ? [`${key} ${style.dim(does)}`] : [])).join(style.dim(" · "));
}

/** The title and subtitle of a menu or a question, wrapped to fit between its margins. */
export function headingRows({ title, subtitle }: { title: string; subtitle?: string }, width: number): string[] {
  const lines = [style.bold(clean(title)), ...(subtitle ? [style.dim(clean(subtitle))] : [])];
  return lines.flatMap((line) => wrap(line, width - 4));
}

/** The frame of a view that replaces the composer: its rows on a background, and its key hints below. */
export function dialog(rows: readonly string[], keys: string, width: number): string[] {
  return [...withBackground(["", ...rows, ""], width), ...wrapAfter("  ", keys, width)];
}

/** The first row of a report in the transcript. */
export const headline = (title: string, note?: string): string =>
  `${style.dim("•")} ${style.bold(title)}${note ? ` ${style.dim(note)}` : ""}`;

export { plural } from "../host/plural.ts";

/** Formats a duration as `40ms`, `7s`, `2m 05s` or `1h 02m`. */
export function duration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const two = (count: number) => String(Math.floor(count) % 60).padStart(2, "0");
  if (seconds < 60) return seconds < 1 ? `${Math.round(milliseconds)}ms` : `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${two(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h ${two(seconds / 60)}m`;
}

/** A path as a person would write it: from `cwd` if it is inside, else from their home. */
export function shortPath(path: string, cwd?: string): string {
  if (cwd && isInside(path, cwd)) return oneLine(relative(cwd, path) || ".");
  const home = homedir();
  return oneLine(home !== sep && isInside(path, home) ? `~${path.slice(home.length)}` : path);
}
