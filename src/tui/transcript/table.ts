// A table with ruled rows. When its columns cannot fit, each row becomes a list of `heading: value`.
import { UNSTYLE, widthOf, wrap, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";

type Alignment = "left" | "center" | "right" | null;

const GAP = 2;
const NARROWEST = 10;

function align(text: string, width: number, alignment: Alignment | undefined): string {
  const spare = Math.max(0, width - widthOf(text));
  const before = alignment === "right" ? spare : alignment === "center" ? spare >> 1 : 0;
  return " ".repeat(before) + text + " ".repeat(spare - before);
}

/** The width that each column wants, which is no less than in `least`. */
export function columnWidths(cells: string[][], least: number[] = []): number[] {
  const widest = (column: number) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[column] ?? "")), least[column] ?? 1);
  return (cells[0] ?? []).map((_, column) => widest(column));
}

/** The first row of `cells` is the header. With `earlier`, the column widths of rows above, the header is not drawn. */
export function renderTable(cells: string[][], alignments: Alignment[], width: number, earlier?: number[]): string[] {
  const [header = [], ...body] = cells;
  const wanted = columnWidths(cells, earlier);
  const total = (limit: number) => wanted.reduce((sum, each) => sum + Math.min(each, limit) + GAP, -GAP);
  let limit = width;
  while (limit >= NARROWEST && total(limit) > width) limit--;
  if (limit < NARROWEST) {
    const field = (text: string, column: number) => wrapAfter("", `${style.bold(`${header[column]}:`)} ${text}`, width);
    return body.flatMap((row) => ["", ...row.flatMap(field)]).slice(earlier ? 0 : 1);
  }

  const widths = wanted.map((each) => Math.min(each, limit));
  const join = (parts: string[]) => parts.join(" ".repeat(GAP)).trimEnd();
  const rule = (line: string) => style.dim(join(widths.map((each) => line.repeat(each))));
  const draw = (row: string[]) => {
    const columns = widths.map((each, column) => wrap(row[column] ?? "", each).map((text) => text + UNSTYLE));
    return Array.from({ length: Math.max(...columns.map((rows) => rows.length)) }, (_, line) =>
      join(columns.map((rows, column) => align(rows[line] ?? "", widths[column] ?? 0, alignments[column]))),
    );
  };
  const drawn = body.map(draw);
  const between = drawn.some((rows) => rows.length > 1) ? [rule("─")] : [];
  const rows = drawn.flatMap((row, index) => (index > 0 || earlier ? [...between, ...row] : row));
  return earlier ? rows : [...draw(header.map(style.heading)), rule("━"), ...rows];
}
