// Markdown that is still arriving. What can no longer change is laid out once, so a frame costs only the newest part.
// A long block is settled in pieces, and what follows a piece is parsed behind a few lines that restate its context.
import type { Token, Tokens } from "@earendil-works/pi-tui";
import { wrap } from "../text.ts";
import { highlightSettled } from "./highlight.ts";
import { cellsOf, languageOf, lex, listItems, type MarkdownOptions, renderBlocks } from "./markdown.ts";
import { columnWidths, renderTable } from "./table.ts";

/** How many lines an open block has before a piece of it is settled. Code is settled line by line, since colouring is slow. */
const PIECE = 40;
/** A line of code shows once it is whole, or this long, since each new part of it would have it coloured again. */
const GROWING_CODE_LINE = 160;
const LIST_ITEM = /^( *)([-*+]|\d+[.)]) /;

/** The block that the rest of the source begins in. */
interface Context {
  source: string;
  /** The rows that `source` itself comes to, which have been drawn already. */
  rows?: number;
  columnWidths?: number[];
}

const NO_CONTEXT: Context = { source: "" };
const lengthOf = (lines: string[]): number => lines.join("").length;

export class MarkdownStream {
  private settled: string[] = [];
  /** How much of the source the settled rows stand for, and how much of it has been looked at for more. */
  private length = 0;
  private examined = 0;
  private context = NO_CONTEXT;
  /** Whether the last whole line is inside a fence. */
  private isInCode = false;
  /** The rows that follow the settled ones. */
  private open: { upTo: number; rows: string[] } = { upTo: 0, rows: [] };
  /** Whether the rows match a render of the whole. Pieces can differ from it, as in the widths of a table. */
  isExact = true;

  constructor(private readonly options: MarkdownOptions) {}

  /** `source` extends the source of the call before. */
  render(source: string, isGrowing = true): string[] {
    // A line that is still growing may yet turn into another kind of block, so only whole lines settle anything.
    const end = source.lastIndexOf("\n") + 1;
    if (end > this.examined) this.settle(source.slice(this.length, end));
    this.examined = end;
    const shown = isGrowing && this.isInCode && source.length - end < GROWING_CODE_LINE ? end : source.length;
    if (shown !== this.open.upTo)
      this.open = { upTo: shown, rows: this.draw(lex(this.context.source + source.slice(this.length, shown))) };
    return this.settled.concat(this.open.rows);
  }

  /** Draws tokens that begin with the context, without the context's own rows. */
  private draw(tokens: Token[]): string[] {
    const { options, context } = this;
    const [first, ...others] = tokens;
    if (first?.type !== "table" || !context.columnWidths) return renderBlocks(tokens, options).slice(context.rows);
    const table = renderTable(
      cellsOf(first as Tokens.Table, options),
      first.align,
      options.width,
      context.columnWidths,
    );
    const after = renderBlocks(others, options);
    return after.length > 0 ? [...table, "", ...after] : table;
  }

  private settle(text: string): void {
    this.isInCode = false;
    const source = this.context.source + text;
    const tokens = lex(source);
    const last = tokens.findLastIndex((token) => token.type !== "space");
    const open = tokens[last];
    const start = open ? source.lastIndexOf(open.raw.trimEnd()) : -1;
    if (!open || start < 0) return;
    const before = tokens.slice(0, last);
    if (before.some((token) => token.type !== "space")) {
      const rows = this.draw(before);
      this.advance(rows.length > 0 || this.context !== NO_CONTEXT ? [...rows, ""] : [], start, NO_CONTEXT);
    } else if (start > 0) this.advance([], start, NO_CONTEXT);
    const lines = source.slice(start).match(/.*\n/g) ?? [];
    if (open.type === "code") this.settleCode(open as Tokens.Code, lines);
    else if (open.type === "list" && open.items.length > 1) this.settleItems(open as Tokens.List);
    else if (lines.length <= PIECE) return;
    else if (open.type === "list") this.settleNestedItems(lines);
    else if (open.type === "table") this.settleRows(open as Tokens.Table, lines);
    else
      this.settlePiece(
        lines.slice(
          0,
          lines.findLastIndex((line) => line.trim()),
        ),
        NO_CONTEXT,
      );
  }

  private settleItems({ items, raw }: Tokens.List): void {
    const done = items.slice(0, -1);
    const written = done.map((item) => item.raw).join("");
    if (!raw.startsWith(written)) return;
    this.advance(listItems(done, this.options).slice(this.context.rows), written.length, NO_CONTEXT);
  }

  /** The context is one short item for each level above the last item. */
  private settleNestedItems(lines: string[]): void {
    const cut = lines.findLastIndex((line) => LIST_ITEM.test(line));
    if (cut < PIECE / 2 || lines.some((line) => /```|~~~/.test(line))) return;
    const parents: string[] = [];
    let depth = Infinity;
    for (const line of lines.slice(0, cut + 1).reverse()) {
      const [marker, indentation = ""] = LIST_ITEM.exec(line) ?? [];
      if (!marker || indentation.length >= depth) continue;
      if (depth < Infinity) parents.unshift(`${marker}item\n`);
      depth = indentation.length;
    }
    this.settlePiece(lines.slice(0, cut), { source: parents.join(""), rows: parents.length });
  }

  private settleRows(table: Tokens.Table, lines: string[]): void {
    if (!this.options.rendering.tables) return;
    const widths = columnWidths(cellsOf(table, this.options), this.context.columnWidths);
    this.settlePiece(lines.slice(0, 1 + table.rows.length), {
      source: lines.slice(0, 2).join(""),
      columnWidths: widths,
    });
  }

  /** The last line stays, so that the rest is never an empty block. */
  private settleCode(code: Tokens.Code, [fence = "", ...body]: string[]): void {
    const mark = /^(`{3,}|~{3,})/.exec(fence)?.[0];
    const language = languageOf(code);
    if (!mark || body.some((line) => line.trim().startsWith(mark))) return;
    this.isInCode = true;
    if (language === "mermaid" || body.length < 2) return;
    const whole = body.slice(0, -1);
    const coloured = highlightSettled(whole, language);
    if (coloured.length > 0) {
      const rows = coloured.flatMap((line) => wrap(line, this.options.width));
      this.advance(rows, lengthOf([fence, ...whole.slice(0, coloured.length)]), { source: fence });
      this.isExact = false;
    } else if (whole.length > 5 * PIECE) this.settlePiece([fence, ...whole], { source: fence }, mark);
  }

  private settlePiece(lines: string[], context: Context, ending = ""): void {
    this.advance(this.draw(lex(lines.join("") + ending)), lengthOf(lines), context);
    this.isExact = false;
  }

  private advance(rows: string[], length: number, context: Context): void {
    for (const row of rows) this.settled.push(row);
    this.length += length - this.context.source.length;
    this.context = context;
  }
}
