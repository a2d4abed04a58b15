// The transcript in the terminal's own scrollback. Rows that have scrolled off the top are never drawn again, because
// the only way to change them is to wipe the scrollback.
import type { InlineFrame } from "../screen/inline.ts";
import { fit } from "../text.ts";
import type { Cell, Look } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

/** A row of the transcript, in a form that outlasts a new layout. */
interface Place {
  cell: Cell;
  offset: number;
}

/** How the next frame can go on from the last: by keeping so many of its rows, and printing from a place. */
interface Sequel {
  kept: number;
  from?: Place;
}

function placeOf(transcript: Transcript, row: number): Place | undefined {
  const cell = transcript.cellAt(row);
  return cell && { cell, offset: row - cell.start };
}

function rowOf(place: Place | undefined): number {
  if (!place) return 0;
  const { cell, offset } = place;
  return cell.start + Math.min(offset, cell.rows?.length ? cell.rows.length + 1 : 0);
}

/** The first cell that is on the screen, from row `top` down, and may still grow. */
function firstGrowing({ cells }: Transcript, top: number): Cell | undefined {
  const latest = cells.findLast(({ entry }) => entry.type !== "reasoning");
  const shown = cells.slice(cells.findLastIndex((cell) => cell.start + (cell.rows?.length ?? 0) < top) + 1);
  return shown.find((cell) => cell.live || (cell === latest && cell.entry.type === "explored"));
}

export class Scrollback {
  private usually: Sequel = { kept: 0 };
  /** The terminal wraps and scrolls what it shows in its own way, so what is finished is left to it. */
  private afterResize: Sequel = { kept: 0 };
  /** How many of the last frame's rows were the transcript's. */
  private printed = 0;
  private printedFor: { header: Cell | undefined; raw: boolean; size: string } | undefined;

  /** The rows that are new or can still change, ending with `below`. */
  render(transcript: Transcript, look: Look, below: readonly string[], height: number): InlineFrame {
    const rows = transcript.render(look);
    const [before, now] = [
      this.printedFor,
      { header: transcript.cells[0], raw: look.raw, size: `${look.width}x${height}` },
    ];
    const sequel = before && before.size !== now.size ? this.afterResize : this.usually;
    const from = before && before.header === now.header && before.raw === now.raw ? rowOf(sequel.from) : 0;
    const top = Math.max(from, Math.min(rows.length, rows.length + below.length - height));
    const growing = firstGrowing(transcript, top);
    const last = transcript.cellAt(rows.length);
    this.printedFor = now;
    this.printed = Math.max(0, rows.length - from);
    this.usually = { kept: top - from, from: placeOf(transcript, top) };
    this.afterResize = growing
      ? { kept: Math.max(top, growing.start) - from, from: { cell: growing, offset: 0 } }
      : { kept: this.printed, from: last && { cell: last, offset: Number.POSITIVE_INFINITY } };
    const fresh = rows.slice(from).map((row) => fit(row, look.width));
    return { kept: sequel.kept, rows: fresh.concat(below.slice(-height)) };
  }

  /** What stays behind when the terminal is given up. Afterwards, printing goes on below whatever is there by then. */
  part(transcript: Transcript, look: Look, height: number): InlineFrame {
    const frame = this.render(transcript, look, [], height);
    this.usually = { kept: 0, from: placeOf(transcript, transcript.render(look).length) };
    this.afterResize.kept = this.printed = 0;
    return frame;
  }

  /** The next transcript is printed below this one, and not in its place. */
  keep(): void {
    this.usually = this.afterResize = { kept: this.printed };
  }
}
