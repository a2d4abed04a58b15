// Rows that are too many for the screen, to scroll and search.
import type { Keymap } from "../keys/keymap.ts";
import { hints, oneLine, widthOf, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, View } from "../ui.ts";
import { Find } from "./find.ts";
import { clampIndex } from "./list.ts";

/** The rows from `from` up to `to`. */
export interface RowRange {
  from: number;
  to: number;
}

export interface PagerOptions {
  title: string;
  /** The styled rows, which are requested again only when the width or the styles change. */
  rows(width: number): readonly string[];
  /** This may restyle, in place, the rows that are about to be shown. */
  onShow?(range: RowRange): void;
  /** The rows are also requested again when this number changes, and with `startAtEnd` a reader at the end stays there. */
  version?(): number;
  startAtEnd?: boolean;
  hints?(): [key: string, does: string][];
  /** The arrow keys move a cursor through these ranges, which are in order. The pager keeps it on the screen. */
  cursor?: { index: number; ranges: readonly RowRange[] };
  /** Styled text above the hints. */
  status?(): string;
  /** Sees each key first, and returns true if it took it. */
  onKey?(data: string, close: () => void): boolean;
}

class Pager implements View {
  readonly fullScreen = true;
  private top: number;
  private room = 1;
  private laidOut: { key: string; rows: readonly string[] } = { key: "", rows: [] };
  private find: Find | undefined;

  constructor(
    private readonly keymap: Keymap,
    private readonly options: PagerOptions,
    private readonly close: () => void,
  ) {
    this.top = options.startAtEnd ? Number.POSITIVE_INFINITY : 0;
  }

  scroll(rows: number): void {
    this.top = Math.max(0, Math.min(this.top + rows, this.laidOut.rows.length - this.room));
  }

  handleInput(data: string): void {
    if (this.find) {
      this.find.handleInput(data);
      return;
    }
    if (this.options.onKey?.(data, this.close)) return;
    const { room, keymap } = this;
    const steps: Record<string, number> = {
      scroll_up: -1,
      scroll_down: 1,
      page_up: -room,
      page_down: room,
      half_page_up: -Math.ceil(room / 2),
      half_page_down: Math.ceil(room / 2),
      jump_top: -this.top,
      jump_bottom: this.laidOut.rows.length,
    };
    const action = keymap.action("pager", data);
    if (action === "find") this.startFind();
    else if (action?.startsWith("close") || keymap.action("list", data) === "cancel") this.close();
    else if (action === "scroll_up" || action === "scroll_down") this.step(action === "scroll_up" ? -1 : 1);
    else if (action) this.scroll(steps[action] ?? 0);
    if (action?.startsWith("jump")) this.moveCursorTo(action === "jump_top" ? 0 : this.laidOut.rows.length);
  }

  render(width: number, height: number): string[] {
    const { keymap, options } = this;
    const key = `${width} ${options.version?.()}`;
    if (options.startAtEnd && options.version && this.top + this.room >= this.laidOut.rows.length)
      this.top = Number.POSITIVE_INFINITY;
    if (this.laidOut.key !== key) this.laidOut = { key, rows: options.rows(width) };
    const keys = hints(
      ["↑/↓", options.cursor ? "move" : "scroll"],
      [keymap.label("pager", "find"), "find"],
      ...(options.hints?.() ?? []),
      [keymap.label("pager", "close"), "close"],
    );
    const status = () => (options.status ? wrapAfter("  ", options.status(), width) : []);
    const footer = () => this.find?.render(width) ?? [...status(), ...wrapAfter("  ", keys, width)];
    const fit = () => {
      this.room = Math.max(1, height - footer().length - 3);
      this.scroll(0);
    };
    fit();
    const selected = this.keepCursorOnScreen();
    // The status tells of the cursor, so its height can change with it.
    fit();
    const { top, room } = this;
    options.onShow?.({ from: top, to: top + room });
    const rows = this.find?.mark(this.laidOut.rows, top, room) ?? this.laidOut.rows;
    const shown = Array.from({ length: room }, (_, offset) => {
      const row = rows[top + offset] ?? "";
      const isSelected = selected && top + offset >= selected.from && top + offset < selected.to;
      return isSelected ? style.accent("▌") + Bun.sliceAnsi(row, 1) : row;
    });
    const place = rows.length > room ? ` ${Math.round((100 * top) / (rows.length - room))}% ─` : "";
    const rule = style.dim("─".repeat(Math.max(0, width - widthOf(place))) + place);
    return [`  ${style.bold(oneLine(options.title))}`, style.dim("─".repeat(width)), ...shown, rule, ...footer()];
  }

  /** Scrolls through a range that runs off the screen, and then moves the cursor to the next. */
  private step(direction: 1 | -1): void {
    const { cursor } = this.options;
    const { top, room } = this;
    const current = cursor?.ranges[cursor.index];
    const next = cursor?.ranges[cursor.index + direction];
    if (!cursor || !current || !next || (direction > 0 ? current.to > top + room : current.from < top)) {
      this.scroll(direction);
      return;
    }
    cursor.index += direction;
    const showsEnd = next.to - room;
    this.top = Math.min(Math.max(top, Math.min(next.from, showsEnd)), Math.max(next.from, showsEnd));
  }

  private moveCursorTo(row: number): void {
    const { cursor } = this.options;
    if (cursor)
      cursor.index = Math.max(
        0,
        cursor.ranges.findLastIndex(({ from }) => from <= row),
      );
  }

  /** A cursor that has been scrolled away goes to the first range that starts on the screen, if one does. */
  private keepCursorOnScreen(): RowRange | undefined {
    const { cursor } = this.options;
    if (!cursor) return undefined;
    const { top, room } = this;
    cursor.index = clampIndex(cursor.ranges.length, cursor.index);
    const current = cursor.ranges[cursor.index];
    if (current && (current.to <= top || current.from >= top + room))
      this.moveCursorTo(cursor.ranges.find(({ from }) => from >= top && from < top + room)?.from ?? top);
    return cursor.ranges[cursor.index];
  }

  private startFind(): void {
    const { top } = this;
    this.find = new Find({
      rows: () => this.laidOut.rows,
      origin: () => top,
      direction: 1,
      reveal: (row) => {
        this.moveCursorTo(row);
        if (row < this.top || row >= this.top + this.room) this.scroll(row - Math.floor(this.room / 3) - this.top);
      },
      close: () => {
        this.find = undefined;
      },
    });
  }
}

export async function showPager(screen: Screen, options: PagerOptions, signal?: AbortSignal): Promise<void> {
  await screen.show<void>((close) => new Pager(screen.keymap, options, close), signal);
}
