// Wraps the draft into rows, and draws them. A row is a range of the text, so the cursor maps both ways.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { clean, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { graphemes } from "./positions.ts";

export interface Range {
  from: number;
  to: number;
}

export class Layout {
  rows: Range[] = [];
  private text = "";
  private width = 0;
  private labels = new Map<string, string>();
  /** Where each line breaks, so that a key in a long draft wraps only its own line again. */
  private breaks = new Map<string, number[]>();

  update(text: string, labels: Map<string, string>, width: number): void {
    if (text === this.text && width === this.width) return;
    const known = width === this.width && Bun.deepEquals(labels, this.labels) ? this.breaks : undefined;
    Object.assign(this, { text, labels, width, rows: [], breaks: new Map() });
    let offset = 0;
    for (const line of text.split("\n")) {
      const starts = known?.get(line) ?? this.wrap(line);
      this.breaks.set(line, starts);
      for (const [index, start] of starts.entries()) {
        this.rows.push({ from: offset + start, to: offset + (starts[index + 1] ?? line.length) });
      }
      offset += line.length + 1;
    }
  }

  rowAt(offset: number): number {
    return this.rows.findLastIndex(({ from }) => from <= offset);
  }

  columnAt(offset: number): number {
    const cells = this.cells(this.rows[this.rowAt(offset)]).filter(({ at }) => at < offset);
    return widthOf(cells.map(({ shown }) => shown).join(""));
  }

  /** The place in a row that is nearest to a column. */
  offsetAt(index: number, column: number): number {
    const row = this.rows[index];
    const cells = this.cells(row);
    let used = 0;
    for (const { at, shown } of cells) {
      used += widthOf(shown);
      if (used > column) return at;
    }
    const wraps = row?.to === this.rows[index + 1]?.from;
    return (wraps ? cells.at(-1)?.at : row?.to) ?? 0;
  }

  draw(row: Range, cursor: number | undefined, selection: Range | undefined): string {
    const drawn = this.cells(row).map(({ at, shown, isLabel }) => {
      const isSelected = selection && at >= selection.from && at < selection.to;
      return (
        (at === cursor ? CURSOR_MARKER : "") +
        (isSelected ? style.inverse(shown) : isLabel ? style.accent(shown) : shown)
      );
    });
    return drawn.join("") + (cursor === row.to ? CURSOR_MARKER : "");
  }

  private cells(row: Range | undefined): { at: number; shown: string; isLabel: boolean }[] {
    if (!row) return [];
    return Array.from(graphemes(this.text.slice(row.from, row.to)), ({ index, segment }) => ({
      at: row.from + index,
      shown: this.show(segment),
      isLabel: this.labels.has(segment.slice(0, 2)),
    }));
  }

  private show(grapheme: string): string {
    return this.labels.get(grapheme.slice(0, 2)) ?? clean(grapheme);
  }

  /** Where the line's rows start. It breaks after a space where it can, and a space may hang into the margin. */
  private wrap(line: string): number[] {
    const starts = [0];
    let used = 0;
    let word = { index: 0, used: 0 };
    for (const { index, segment } of graphemes(line)) {
      const size = widthOf(this.show(segment));
      while (used > 0 && used + size > this.width + (segment === " " ? 1 : 0)) {
        const start = word.used > 0 ? word : { index, used };
        starts.push(start.index);
        used -= start.used;
        word = { index, used: 0 };
      }
      used += size;
      if (segment === " ") word = { index: index + 1, used };
    }
    return used > this.width ? [...starts, line.length] : starts;
  }
}
