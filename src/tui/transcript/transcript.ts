// A thread's cells, and their rows. Only the cells near what is in sight are laid out, and a change lays out one again,
// so a frame costs little however long the thread.

import { explorationsOf } from "../../host/explorations.ts";
import type { TurnEvent } from "../../protocol/events.ts";
import type { CommandItem, ThreadItem, Turn } from "../../protocol/items.ts";
import { drawCell } from "./cells.ts";
import { type Cell, entriesOf, itemsOf, type RenderOptions, type TranscriptEntry } from "./entries.ts";
import { foldOf, runsOfWork } from "./folds.ts";
import { scriptOf } from "./scripts.ts";

/** How much of a running command's output is kept, in characters. The finished item brings its own head and tail. */
const LIVE_OUTPUT = 32_768;

/** How many rows at the end stay laid out from one turn to the next. */
const KEPT_ROWS = 300;
const LONG_CELL_ROWS = 200;

export const INTERRUPTED: TranscriptEntry = {
  type: "notice",
  kind: "interrupted",
  text: "Interrupted. Say what to do instead.",
};

const explores = (item: TranscriptEntry): item is CommandItem =>
  item.type === "commandExecution" && !item.source && !!explorationsOf(scriptOf(item.argv));

/** The rows that must be true: so many above the first row of `cell`, and so many from it on. The default cell is the end. */
export interface Sight {
  cell?: Cell;
  above: number;
  below: number;
  /** While the window is being resized, a long cell keeps its old rows, since laying it out would hold up the keys. */
  isResizing?: boolean;
}

/** A guess at a cell's rows. Empty rows stand in for it until it comes into sight, so that the scrollbar is about right. */
function guessHeight({ entry, hidden }: Cell): number {
  if (hidden || entry.type === "reasoning") return 0;
  return entry.type === "agentMessage" ? Math.ceil(entry.text.length / 50) : 3;
}

export class Transcript {
  cells: Cell[] = [];
  /** The items that have started and not completed, by id. */
  readonly open = new Map<string, { item: ThreadItem; cell: Cell }>();
  /** What the rows were laid out for. */
  private layout = "";
  private readonly rows: string[] = [];
  private firstStale = 0;
  /** The long cells whose rows are those of an earlier width. */
  private readonly outdated = new Set<Cell>();
  /** The index of the first cell that `foldWork` has not looked at. */
  private firstUnfolded = 0;

  constructor(private readonly header: TranscriptEntry) {
    this.add(header);
  }

  add(entry: TranscriptEntry): Cell {
    const cell = { entry, start: this.rows.length };
    this.cells.push(cell);
    return cell;
  }

  /** Replaces everything but the header. */
  load(turns: Turn[]): void {
    this.cells = [];
    this.layout = "";
    this.firstUnfolded = 0;
    this.add(this.header);
    for (const turn of turns) {
      const { items, status, error, changed } = turn;
      if (items[0]?.type === "userMessage") this.foldWork();
      for (const entry of entriesOf(turn)) this.place(entry);
      if (status === "interrupted") this.add(INTERRUPTED);
      if (error) this.add({ type: "notice", kind: "error", text: error.message });
      if (changed) this.add({ type: "turnEnd", changed });
    }
    for (const running of this.open.values()) running.cell = this.place(running.item);
  }

  /** Takes the finished cells off the screen, or brings them back. */
  setHidden(hidden: boolean): void {
    if (!hidden && !this.cells.some((cell) => cell.hidden)) return;
    const open = new Set(this.open.values().map(({ cell }) => cell));
    for (const cell of this.cells) cell.hidden = hidden && !open.has(cell);
    this.cells[0] = { entry: this.header, start: 0 };
    this.layout = "";
  }

  /** Folds the tool calls so far, as the person's next prompt arrives. */
  foldWork(): void {
    for (const run of runsOfWork(this.cells.slice(this.firstUnfolded))) this.setFold(run, run);
    this.firstUnfolded = this.cells.length;
  }

  unfold({ fold }: Cell): void {
    if (fold) this.setFold(fold, undefined);
  }

  /** Frees the rows that are far from the end. They are laid out again if they come into sight. */
  releaseRows(): void {
    const limit = this.rows.length - KEPT_ROWS;
    for (const [index, cell] of this.cells.entries()) {
      if (!cell.rows || cell.start + cell.rows.length >= limit) continue;
      cell.rows = undefined;
      this.firstStale = Math.min(this.firstStale, index);
    }
  }

  setAwaitsApproval(itemId: string, awaitsApproval: boolean): void {
    const cell = this.open.get(itemId)?.cell;
    if (cell) this.invalidate(Object.assign(cell, { awaitsApproval }));
  }

  items(): ThreadItem[] {
    return this.cells.flatMap(({ entry }) => itemsOf(entry));
  }

  start(started: ThreadItem): void {
    const item = started.type === "reasoning" ? structuredClone(started) : { ...started };
    const cell = this.place(item);
    cell.live = true;
    this.open.set(item.id, { item, cell });
  }

  extend({ itemId, of, delta }: Extract<TurnEvent, { type: "item/delta" }>): void {
    const { item, cell } = this.open.get(itemId) ?? {};
    if (!item || !cell) return;
    if (item.type === "agentMessage") item.text += delta;
    else if (item.type === "commandExecution")
      item.aggregatedOutput = (item.aggregatedOutput + delta).slice(-LIVE_OUTPUT);
    else if (item.type === "reasoning") {
      const parts = of === "summary" ? item.summary : item.content;
      parts.push((parts.pop() ?? "") + delta);
    }
    this.invalidate(cell);
  }

  complete(finished: ThreadItem): void {
    const { item, cell } = this.open.get(finished.id) ?? {};
    if (!item || !cell) {
      this.place(finished);
      return;
    }
    if ("text" in item && "text" in finished && !finished.text.startsWith(item.text)) cell.stream = undefined;
    Object.assign(item, finished);
    this.close(item.id);
  }

  /** Marks an item as no longer running, and keeps its content. */
  close(itemId: string): void {
    const cell = this.open.get(itemId)?.cell;
    this.open.delete(itemId);
    if (!cell) return;
    cell.live = cell.awaitsApproval = false;
    this.invalidate(cell);
  }

  invalidate(cell: Cell): void {
    cell.rows = undefined;
    this.firstStale = Math.min(this.firstStale, Math.max(0, this.cells.lastIndexOf(cell)));
  }

  /** Always returns the same array, since a copy for each frame would bloat the heap. An empty row follows each cell. */
  render(options: RenderOptions, sight: Sight = { above: Infinity, below: 0 }): readonly string[] {
    const layout = JSON.stringify(options);
    if (layout !== this.layout) {
      for (const cell of this.cells) {
        cell.start = 0;
        if ((cell.height ?? 0) > LONG_CELL_ROWS) this.outdated.add(cell);
        else cell.rows = cell.stream = undefined;
      }
      this.layout = layout;
      this.firstStale = 0;
    }
    if (!sight.isResizing) {
      for (const cell of this.outdated) this.invalidate(Object.assign(cell, { stream: undefined }));
      this.outdated.clear();
    }
    const index = sight.cell ? this.cells.lastIndexOf(sight.cell) : -1;
    const origin = index < 0 ? this.cells.length : index;
    this.draw(origin, 1, sight.below, options);
    this.draw(origin - 1, -1, sight.above, options);

    const stale = this.cells.slice(this.firstStale);
    const { rows } = this;
    let end = stale[0]?.start ?? rows.length;
    for (const cell of stale) {
      cell.start = end;
      const fold = foldOf(cell, options);
      if (cell.hidden) cell.height = 0;
      else if (fold) cell.height = fold[0] === cell ? 1 : 0;
      else cell.height = cell.rows?.length ?? cell.height ?? guessHeight(cell);
      for (let row = 0; row < cell.height; row++) rows[end++] = cell.rows?.[row] ?? "";
      if (cell.height > 0) rows[end++] = "";
    }
    this.firstStale = this.cells.length;
    rows.length = end;
    return rows;
  }

  cellAt(row: number): Cell | undefined {
    return this.cells.findLast((cell) => cell.start <= row && cell.height);
  }

  /** Lays out the cells from `first` on, in the direction of `step`, until they fill `wanted` rows. */
  private draw(first: number, step: 1 | -1, wanted: number, options: RenderOptions): void {
    for (let index = first, rows = 0; rows < wanted; index += step) {
      const cell = this.cells[index];
      if (!cell) return;
      if (!cell.rows) this.firstStale = Math.min(this.firstStale, index);
      cell.rows ??= drawCell(cell, options);
      rows += cell.rows.length;
    }
  }

  private setFold(cells: Cell[], fold: Cell[] | undefined): void {
    for (const cell of cells) Object.assign(cell, { fold, rows: undefined });
    if (cells[0]) this.invalidate(cells[0]);
  }

  private place(item: TranscriptEntry): Cell {
    if (!explores(item)) return this.add(item);
    const last = this.cells.findLast(({ entry }) => entry.type !== "reasoning");
    if (last?.entry.type !== "explored" || last.hidden || last.fold)
      return this.add({ type: "explored", commands: [item] });
    last.entry.commands.push(item);
    this.invalidate(last);
    return last;
  }
}
