// The transcript in the terminal's own scrollback. Rows that have scrolled off the top are never drawn again, because
// the only way to change them is to wipe the scrollback.
import type { InlineFrame } from "../screen/inline.ts";
import { truncate } from "../text.ts";
import type { Cell, RenderOptions } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

/** A row of the transcript, in a form that outlasts a new layout. */
interface Position {
  cell: Cell;
  offset: number;
  /** The cell's rows that `offset` counts in, where it may since have been wrapped to another width. */
  rows?: string[];
}

/** The last rows of a streaming reply, which are drawn again after a resize because they may still change. */
const OPEN_ROWS = 2;

/** How the next frame continues the last: it keeps `kept` rows, and prints from the position `from`. */
interface Continuation {
  kept: number;
  from?: Position;
}

function positionOf(transcript: Transcript, row: number): Position | undefined {
  const cell = transcript.cellAt(row);
  return cell && { cell, offset: row - cell.start };
}

/** A row without what depends on the width: spaces, the marks of a quotation, and rules. */
const contentOf = (row: string): string => Bun.stripANSI(row).replace(/[\s>━─]/g, "");

/** How many of the first `rows` only repeat `printed`. The count stops where they differ, so no text is passed over. */
function countRepeated(rows: string[], printed: string[]): number {
  const text = printed.map(contentOf).join("");
  let length = 0;
  for (const [index, row] of rows.entries()) {
    if (length === text.length) return !row.trim() && printed.at(-1)?.trim() === "" ? index + 1 : index;
    const content = contentOf(row);
    if (!text.startsWith(content, length)) return index;
    length += content.length;
  }
  return rows.length;
}

function rowOf(position: Position | undefined): number {
  if (!position) return 0;
  const { cell, offset, rows } = position;
  if (rows) return cell.start + countRepeated(cell.rows ?? [], rows.slice(0, offset));
  return cell.start + Math.min(offset, cell.rows?.length ? cell.rows.length + 1 : 0);
}

/** The first cell that is on the screen, from row `top` down, and may still grow. */
function firstGrowing({ cells }: Transcript, top: number): Cell | undefined {
  const latest = cells.findLast(({ entry }) => entry.type !== "reasoning");
  const shown = cells.slice(cells.findLastIndex((cell) => cell.start + (cell.height ?? 0) < top) + 1);
  return shown.find((cell) => cell.live || (cell === latest && cell.entry.type === "explored"));
}

/** After a resize, a reply goes on from its last rows. Any other cell changes in place, so it is printed afresh. */
function continuationIn(cell: Cell, from: number, top: number): Continuation {
  const { start, rows = [], entry } = cell;
  if (entry.type !== "agentMessage") return { kept: Math.max(top, start) - from, from: { cell, offset: 0 } };
  const row = Math.max(top, start, start + rows.length - OPEN_ROWS);
  return { kept: row - from, from: { cell, offset: row - start, rows } };
}

export class Scrollback {
  private next: Continuation = { kept: 0 };
  /** After a resize the terminal rewraps its rows in its own way, so finished rows are not drawn again. */
  private afterResize: Continuation = { kept: 0 };
  /** How many of the last frame's rows were the transcript's. */
  private printed = 0;
  private printedFor: { header: Cell | undefined; raw: boolean; size: string } | undefined;

  /** The rows that are new or can still change, ending with `below`. */
  render(transcript: Transcript, options: RenderOptions, below: readonly string[], height: number): InlineFrame {
    const before = this.printedFor;
    const now = { header: transcript.cells[0], raw: options.raw, size: `${options.width}x${height}` };
    const continuation = before && before.size !== now.size ? this.afterResize : this.next;
    const resumesAt = before && before.header === now.header && before.raw === now.raw ? continuation.from : undefined;
    const rows = transcript.render(options, resumesAt && { cell: resumesAt.cell, above: 0, below: Infinity });
    const from = rowOf(resumesAt);
    const top = Math.max(from, Math.min(rows.length, rows.length + below.length - height));
    const growing = firstGrowing(transcript, top);
    const last = transcript.cellAt(rows.length);
    this.printedFor = now;
    this.printed = Math.max(0, rows.length - from);
    this.next = { kept: top - from, from: positionOf(transcript, top) };
    this.afterResize = growing
      ? continuationIn(growing, from, top)
      : { kept: this.printed, from: last && { cell: last, offset: Number.POSITIVE_INFINITY } };
    const fresh = rows.slice(from).map((row) => truncate(row, options.width));
    return { kept: continuation.kept, rows: fresh.concat(below.slice(-height)) };
  }

  /** The rows that stay behind when the terminal is released. Later frames print below whatever is there by then. */
  renderFinal(transcript: Transcript, options: RenderOptions, height: number): InlineFrame {
    const frame = this.render(transcript, options, [], height);
    this.next = { kept: 0, from: positionOf(transcript, transcript.render(options, { above: 0, below: 0 }).length) };
    this.afterResize.kept = this.printed = 0;
    return frame;
  }

  /** The next transcript is printed below this one, and not in its place. */
  keep(): void {
    this.next = this.afterResize = { kept: this.printed };
  }
}
