// Wraps the draft into rows, and draws them. A row is a range of the text, so the cursor maps both ways.
// Only the rows from an edit down to those in sight are wrapped again, so a key costs little however long the draft.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { clean, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { graphemes } from "./positions.ts";

export interface Range {
  from: number;
  to: number;
}

interface Row extends Range {
  /** Where the next row starts; undefined after the last. */
  next?: number;
}

/** More UTF-16 units than any real text needs to fill one column. */
const UNITS_PER_COLUMN = 16;

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

export class Layout {
  /** The rows wrapped so far, from the first to the last that was requested since the last edit. */
  private readonly rows: Row[] = [];
  private text = "";
  private width = 0;
  private labels = new Map<string, string>();

  update(text: string, labels: Map<string, string>, width: number): void {
    if (text === this.text && width === this.width) return;
    const isAlike = width === this.width && Bun.deepEquals(labels, this.labels);
    const edit = isAlike ? sharedLength(text, this.text) : 0;
    // A word that gets shorter may move up, so the rows just above the edit are wrapped again too.
    this.rows.length = Math.max(0, this.rows.findLastIndex(({ from }) => from <= edit) - 2);
    Object.assign(this, { text, labels, width });
  }

  row(index: number): Range | undefined {
    this.wrapWhile(() => this.rows.length <= index);
    return this.rows[index];
  }

  rowAt(offset: number): number {
    this.wrapWhile((from) => from <= offset);
    return this.rows.findLastIndex(({ from }) => from <= offset);
  }

  columnAt(offset: number): number {
    const cells = this.cells(this.row(this.rowAt(offset))).filter(({ at }) => at < offset);
    return widthOf(cells.map(({ shown }) => shown).join(""));
  }

  /** The place in a row that is nearest to a column. */
  offsetAt(index: number, column: number): number {
    const row = this.row(index);
    const cells = this.cells(row);
    let used = 0;
    for (const { at, shown } of cells) {
      used += widthOf(shown);
      if (used > column) return at;
    }
    const wraps = row?.to === this.row(index + 1)?.from;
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

  private wrapWhile(isWanted: (from: number) => boolean): void {
    let from = this.rows.length > 0 ? this.rows.at(-1)?.next : 0;
    while (from !== undefined && isWanted(from)) {
      const row = this.rowFrom(from);
      this.rows.push(row);
      from = row.next;
    }
  }

  /** A row breaks after a space where it can, and that space may hang into the margin. */
  private rowFrom(from: number): Row {
    const { text, width } = this;
    const [line = ""] = text.slice(from, from + width * UNITS_PER_COLUMN).split("\n", 1);
    const breakAt = (index: number) => ({ from, to: from + index, next: from + index });
    let used = 0;
    let wordStart = 0;
    for (const { index, segment } of graphemes(line)) {
      const size = /^[ -~]$/.test(segment) ? 1 : widthOf(this.show(segment));
      if (used > 0 && used + size > width + (segment === " " ? 1 : 0)) return breakAt(wordStart || index);
      used += size;
      if (segment === " ") wordStart = index + 1;
    }
    const to = from + line.length;
    // After an overfull row, the cursor needs one of its own.
    if (used > width || (to < text.length && text[to] !== "\n")) return breakAt(line.length);
    return { from, to, next: to < text.length ? to + 1 : undefined };
  }
}
