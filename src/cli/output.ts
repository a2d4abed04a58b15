// How commands print. Text may come from a file, a server or a model, so none of it can drive the terminal.
import { STDERR, STDOUT, write } from "../exec/stdio.ts";
import { printable } from "../host/printable.ts";

export function print(text: string): void {
  write(STDOUT, `${printable(text)}\n`);
}

export function printJson(value: unknown, indent?: number): void {
  write(STDOUT, `${JSON.stringify(value, null, indent)}\n`);
}

export function printStderr(text: string): void {
  write(STDERR, `${printable(text)}\n`);
}

export function printWarning(message: string | null | undefined): void {
  if (message) printStderr(`warning: ${message}`);
}

/** Rows of cells as lines, with the cells in columns. */
export function columns(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)) + 2);
  return rows.map((row) => row.reduce((line, cell, column) => line + cell.padEnd(widths?.[column] ?? 0), "").trimEnd());
}
