// The draft as an editable field: its text, its attachments, and the rows in which it is drawn.
import { shellJoin } from "../../host/quote.ts";
import type { UserInput } from "../../protocol/items.ts";
import { style } from "../theme.ts";
import { Attachments } from "./attachments.ts";
import { TextBuffer } from "./buffer.ts";
import { CROSS_LINE_EDITS, EDITS } from "./editing.ts";
import type { Draft, HistoryEntry } from "./history.ts";
import { imageNamed } from "./images.ts";
import { Layout, type Range } from "./layout.ts";
import type { ComposerOptions } from "./options.ts";

/** The marker before the text, and the column after it that holds the cursor. */
const MARGINS = 3;

export class Field implements Draft {
  readonly buffer = new TextBuffer();
  readonly attachments = new Attachments();
  /** The `!` is no part of the text, so no edit can turn a message into a command unseen. */
  isShell = false;
  private readonly layout = new Layout();
  private width = 80;
  private top = 0;
  private height = 1;
  /** The column that a run of moves up and down tries to keep. */
  private goalColumn: { cursor: number; column: number } | undefined;

  constructor(private readonly options: Pick<ComposerOptions, "cwd" | "host">) {}

  get text(): string {
    return this.buffer.text;
  }

  get isEmpty(): boolean {
    return this.text === "" && !this.isShell;
  }

  get entry(): HistoryEntry {
    const { text, isShell } = this;
    return { text, isShell, plain: (isShell ? "!" : "") + this.attachments.expand(text) };
  }

  set({ text, isShell }: Draft): void {
    this.buffer.set(text);
    this.isShell = isShell;
  }

  type(text: string): void {
    if (text === "!" && this.buffer.cursor === 0 && !this.isShell) this.isShell = true;
    else this.buffer.insert(text);
  }

  attach(image: UserInput): void {
    this.buffer.insert(`${this.attachments.attach(image)} `);
  }

  /** A paste makes a shell command only when all of it is then in sight. */
  paste(text: string): void {
    if (this.attachNamed(text)) return;
    const isCommand = this.isEmpty && /^![^[\n].{0,500}$/.test(text);
    this.isShell ||= isCommand;
    this.buffer.insert(this.attachments.fold(isCommand ? text.slice(1) : text));
  }

  /** Inserts a path as one word. In a shell command, nothing in it can run. */
  mention(path: string): void {
    if (this.attachNamed(path)) return;
    this.buffer.insert(`${this.isShell ? shellJoin([path]) : /\s/.test(path) ? JSON.stringify(path) : path} `);
  }

  edit(action: keyof typeof EDITS, stroke: string | undefined): void {
    if (action === "delete_backward" && this.buffer.cursor === 0) this.isShell = false;
    (CROSS_LINE_EDITS[`${action} ${stroke}`] ?? EDITS[action])(this.buffer);
  }

  /** Past the first or last row, the cursor goes to that end of the text. */
  moveByRow(by: 1 | -1): void {
    const { buffer } = this;
    const layout = this.layOut(this.text);
    const column = this.goalColumn?.cursor === buffer.cursor ? this.goalColumn.column : layout.columnAt(buffer.cursor);
    const row = layout.rowAt(buffer.cursor) + by;
    buffer.cursor = layout.row(row) ? layout.offsetAt(row, column) : by < 0 ? 0 : this.text.length;
    this.goalColumn = { cursor: buffer.cursor, column };
  }

  /** `rows` counts from the cursor, and `column` from the screen's edge. A click outside the draft does nothing. */
  click(rows: number, column: number): void {
    const layout = this.layOut(this.text);
    const row = layout.rowAt(this.buffer.cursor) + rows;
    const isShown = layout.row(row) && row >= this.top && row < this.top + this.height;
    if (isShown) this.buffer.cursor = layout.offsetAt(row, column - (MARGINS - 1));
  }

  /** The rows around the cursor. `shown` is the draft, or the history match that is drawn in its place. */
  render(
    width: number,
    height: number,
    shown: Draft & { cursor: number; selection?: Range; hasCursor: boolean },
  ): string[] {
    this.width = Math.max(2, width - MARGINS);
    this.height = height;
    const layout = this.layOut(shown.text);
    const at = layout.rowAt(shown.cursor);
    this.top = Math.max(0, at - height + 1, Math.min(this.top, at));
    while (this.top > 0 && !layout.row(this.top + height - 1)) this.top--;
    const rows = Array.from({ length: height }, (_, index) => layout.row(this.top + index) ?? []).flat();
    const marker = style.bold(shown.isShell ? style.error("! ") : "› ");
    return rows.map((row, index) => {
      const number = this.top + index;
      const isCut = (index === 0 && number > 0) || (index === height - 1 && layout.row(number + 1));
      const margin =
        index === 0 && (number === 0 || shown.isShell) ? marker : isCut ? style.dim(index === 0 ? "↑ " : "↓ ") : "  ";
      return margin + layout.draw(row, shown.hasCursor && number === at ? shown.cursor : undefined, shown.selection);
    });
  }

  private attachNamed(text: string): boolean {
    const image = this.isShell ? undefined : imageNamed(text, this.options.cwd(), this.options.host);
    if (image) this.attach(image);
    return image !== undefined;
  }

  private layOut(text: string): Layout {
    this.layout.update(text, this.attachments.labels(text), this.width);
    return this.layout;
  }
}
