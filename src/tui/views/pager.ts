// Rows that are too many for the screen, to scroll and search.
import type { Keymap } from "../keys/keymap.ts";
import { hints, oneLine, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, View } from "../ui.ts";
import { Find } from "./find.ts";

interface PagerOptions {
  title: string;
  /** The styled rows, which are requested again only when the width or the styles change. */
  rows(width: number): readonly string[];
  /** The rows are also requested again when this number changes, and a reader at the end stays there. */
  version?(): number;
  startAtEnd?: boolean;
  hints?: [key: string, does: string][];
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
    else if (action) this.scroll(steps[action] ?? 0);
  }

  render(width: number, height: number): string[] {
    const { keymap, options } = this;
    const key = `${width} ${style.version} ${options.version?.()}`;
    if (options.version && this.top + this.room >= this.laidOut.rows.length) this.top = Number.POSITIVE_INFINITY;
    if (this.laidOut.key !== key) this.laidOut = { key, rows: options.rows(width) };
    const keys = hints(["↑/↓", "scroll"], [keymap.label("pager", "find"), "find"], ...(options.hints ?? []), [
      keymap.label("pager", "close"),
      "close",
    ]);
    const footer = this.find?.render(width) ?? [`  ${keys}`];
    this.room = Math.max(1, height - footer.length - 3);
    this.scroll(0);
    const { top, room } = this;
    const rows = this.find?.mark(this.laidOut.rows, top, room) ?? this.laidOut.rows;
    const shown = Array.from({ length: room }, (_, offset) => rows[top + offset] ?? "");
    const place = rows.length > room ? ` ${Math.round((100 * top) / (rows.length - room))}% ─` : "";
    const rule = style.dim("─".repeat(Math.max(0, width - widthOf(place))) + place);
    return [`  ${style.bold(oneLine(options.title))}`, style.dim("─".repeat(width)), ...shown, rule, ...footer];
  }

  private startFind(): void {
    const { top } = this;
    this.find = new Find({
      rows: () => this.laidOut.rows,
      origin: () => top,
      direction: 1,
      reveal: (row) => {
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
