// The window onto the transcript in full screen. It follows the end until the person scrolls, and then keeps its place.

import { type Component, CURSOR_MARKER, ScrollView, type TuiMouseEvent, VStack } from "@earendil-works/pi-tui";
import { textOf } from "../input.ts";
import { component } from "../screen/display.ts";
import { clean, selectedRow, withBackground } from "../text.ts";
import { style } from "../theme.ts";
import type { Cell } from "./entries.ts";
import type { Sight, Transcript } from "./transcript.ts";

/** A mode, such as find or select, which takes the keys while it lasts. */
interface ViewportMode {
  needsDetail?: boolean;
  handleInput(data: string): void;
  /** The rows that replace the footer's hints. */
  render(width: number): string[];
  /** A copy of `rows` with its marks. Only the `count` rows from `top` can be seen. */
  mark(rows: readonly string[], top: number, count: number): string[];
}

interface ViewportSource {
  transcript(): Transcript;
  rows(width: number, sight?: Sight): readonly string[];
  bottomPane(width: number): readonly string[];
  height(): number;
  redraw(): void;
  /** A click under the transcript, `rows` below the cursor. */
  click(rows: number, column: number): void;
}

/** A resize is over once the width has stayed the same for this long. */
const RESIZE_MS = 150;

export class Viewport {
  readonly root: Component;
  mode: ViewportMode | undefined;
  /** The cell that is drawn in reverse video. */
  marked: Cell | undefined;
  showsDetail = false;
  rows: readonly string[] = [];
  private readonly view: ScrollView;
  private bottomRows: readonly string[] = [];
  private shown: readonly string[] = [];
  private width = 80;
  private toReveal: Cell | undefined;
  private resizeTimer: Timer | undefined;

  constructor(private readonly source: ViewportSource) {
    this.view = new ScrollView(
      { ...component(() => this.shown), handleMouse: (event) => this.unfoldClicked(event) },
      {
        follow: "end",
        primary: true,
        scrollbar: "auto",
        scrollbarTrackStyle: () => " ",
        scrollbarThumbStyle: style.dim,
      },
    );
    const stack = new VStack([
      { component: component((width) => [this.pinnedPrompt(width)]), basis: 1, shrink: 1 },
      { component: this.view, basis: 0, grow: 1 },
      {
        component: { ...component(() => this.bottomRows), handleMouse: (event) => this.click(event) },
        basis: "auto",
        shrink: 0,
      },
    ]);
    // The stack asks whether a part is visible before it draws any, which is the moment to lay out the frame.
    this.root = new VStack([{ component: stack, basis: 0, grow: 1, visible: ({ width }) => this.layOut(width) }]);
  }

  get top(): number {
    return this.view.scrollTop;
  }

  get height(): number {
    return this.view.viewportHeight;
  }

  get isAtEnd(): boolean {
    return this.view.isFollowingEnd;
  }

  scrollBy(rows: number): void {
    this.view.scrollBy(rows);
  }

  toEnd(): void {
    this.view.scrollToEnd();
  }

  /** Scrolls only if the row is out of sight. */
  reveal(row: number): void {
    if (row < this.top || row >= this.top + this.height) this.view.scrollTo(row - Math.floor(this.height / 3));
  }

  mark(cell: Cell | undefined): void {
    this.marked = this.toReveal = cell;
  }

  /** Lays the rows out now, for a mode that needs them before the next frame. */
  refresh(): void {
    this.layOut(this.width);
  }

  private click({ type, button, x, y }: TuiMouseEvent): { handled: true } | undefined {
    const cursor = this.bottomRows.findIndex((row) => row.includes(CURSOR_MARKER));
    if (type !== "click" || button !== "left" || cursor < 0) return undefined;
    this.source.click(y - cursor, x);
    return { handled: true };
  }

  private unfoldClicked({ type, button, y }: TuiMouseEvent): { handled: true } | undefined {
    if (type !== "click" || button !== "left") return undefined;
    const transcript = this.source.transcript();
    const cell = transcript.cellAt(y);
    if (!cell?.fold || cell.start !== y) return undefined;
    transcript.unfold(cell);
    this.toReveal = cell;
    return { handled: true };
  }

  private noteResize(): void {
    clearTimeout(this.resizeTimer);
    this.resizeTimer = setTimeout(() => {
      this.resizeTimer = undefined;
      this.source.redraw();
    }, RESIZE_MS).unref();
  }

  private layOut(width: number): true {
    const { source, view, marked } = this;
    const transcript = source.transcript();
    const anchor = this.isAtEnd ? undefined : transcript.cellAt(this.top);
    const offset = this.top - (anchor?.start ?? 0);
    if (width !== this.width && this.rows.length > 0) this.noteResize();
    this.width = width;
    // The margin lets a page of scrolling land on rows that are true. A mode counts rows, so it needs all of them.
    const margin = 2 * source.height();
    const below = (this.toReveal ? 0 : offset) + margin;
    const sight = { cell: this.toReveal ?? anchor, above: margin, below, isResizing: !!this.resizeTimer };
    this.rows = source.rows(width, this.mode ? undefined : sight);
    this.bottomRows = source.bottomPane(width);
    view.updateLayout(this.rows.length, Math.max(0, source.height() - this.bottomRows.length - 1), () => {});
    const place = anchor && anchor.start + Math.min(offset, anchor.height ?? 0);
    if (place !== undefined && place !== this.top) view.scrollTo(place);
    if (this.toReveal) this.reveal(this.toReveal.start + 1);
    if (this.toReveal) this.reveal(this.toReveal.start);
    this.toReveal = undefined;

    this.shown = this.mode?.mark(this.rows, this.top, this.height) ?? this.rows;
    if (marked) {
      const count = marked.entry.type === "userMessage" ? (marked.rows?.length ?? 0) : 1;
      const rows = this.shown.slice(marked.start, marked.start + count).map((row) => selectedRow(row, width));
      this.shown = this.shown.slice(0, marked.start).concat(rows, this.shown.slice(marked.start + count));
    }
    return true;
  }

  /** The first line of the message whose turn is at the top, once the message has scrolled away. */
  private pinnedPrompt(width: number): string {
    const { cells } = this.source.transcript();
    const prompt = cells.findLast(({ entry, start }) => start <= this.top && entry.type === "userMessage");
    if (prompt?.entry.type !== "userMessage" || prompt.start + 1 >= this.top) return "";
    const [line = ""] = textOf(prompt.entry.content).split("\n", 1);
    return withBackground([style.dim("› ") + clean(line.slice(0, width * 2))], width).join("");
  }
}
