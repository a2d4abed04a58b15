// Draws below the shell's prompt. It erases only rows that it has drawn itself, so what the terminal held before stays.
// pi-tui's own way to redraw is to empty the screen and the scrollback.
import { type Terminal, TuiMainScreen, type TuiStopOptions, visibleWidth } from "@earendil-works/pi-tui";

export interface InlineFrame {
  /** How many of the last frame's first rows stay as they are, for good. */
  kept: number;
  /** The rows that follow the kept ones. Any that do not fit on the screen must be kept by the next frame. */
  rows: string[];
}

const BEGIN_UPDATE = "\x1b[?2026h";
const END_UPDATE = "\x1b[?2026l";
const ERASE_ROW = "\r\x1b[2K";
/** The erase starts in the second column, because tmux copies the screen to its history if it starts in the corner. */
const ERASE_DOWN = `${ERASE_ROW}\x1b[C\x1b[J\r`;

function move(from: number, to: number): string {
  return to < from ? `\x1b[${from - to}A` : "\r\n".repeat(to - from);
}

export class InlineScreen extends TuiMainScreen {
  private drawn: string[] = [];
  /** The cursor, whose row counts from the first row of `drawn`. */
  private cursor = { row: 0, col: 0 };
  /** How many kept rows lie above `drawn`. */
  private totalKept = 0;
  private size: string | undefined;
  private wantsEmptyScreen = false;
  private wantsRepaint = false;

  constructor(
    terminal: Terminal,
    private readonly nextFrame: (width: number) => InlineFrame,
  ) {
    super(terminal, true);
  }

  /** The next frame starts at the top. What is above it now scrolls away. */
  emptyScreen(): void {
    this.wantsEmptyScreen = true;
  }

  /** The next frame writes even the rows that have not changed. */
  repaint(): void {
    this.wantsRepaint = true;
  }

  protected override doRender(): void {
    if (this.stopped) return;
    const { columns, rows: height } = this.terminal;
    const frame = this.nextFrame(columns);
    const rows = this.resolveFakeCursors(frame.rows.length > 0 ? frame.rows : [""]).slice();
    const cursor = this.extractCursorPosition(rows, height);
    this.applyLineResets(rows);

    const kept = Math.min(frame.kept, this.drawn.length);
    let old = this.drawn.slice(kept);
    let at = this.cursor.row - kept;
    let output = "";
    this.totalKept += kept;
    const size = `${columns}x${height}`;
    const isResized = size !== (this.size ?? size);
    if (isResized || this.wantsEmptyScreen) {
      output += move(isResized ? this.rewrappedRow(old, at, columns) : at, 0) + ERASE_DOWN;
      if (this.wantsEmptyScreen) output += `${"\n".repeat(height - 1)}\x1b[H`;
      old = [];
      at = 0;
    }
    const writeAt = (row: number, text: string) => {
      output += move(at, row) + text;
      at = row;
    };
    for (const [index, row] of rows.entries())
      if (this.wantsRepaint || row !== old[index]) writeAt(index, ERASE_ROW + row);
    if (old.length > rows.length) writeAt(rows.length, ERASE_DOWN);
    this.cursor = cursor ?? { row: rows.length - 1, col: 0 };
    writeAt(this.cursor.row, `\x1b[${this.cursor.col + 1}G`);
    this.terminal.write(BEGIN_UPDATE + output + END_UPDATE);
    if (cursor) this.terminal.showCursor();
    else this.terminal.hideCursor();
    this.drawn = rows;
    this.size = size;
    this.wantsEmptyScreen = this.wantsRepaint = false;
  }

  protected override beforeTerminalStop({ preserveScreen }: TuiStopOptions): void {
    if (!preserveScreen && this.totalKept + this.drawn.length > 1) {
      this.terminal.write(move(this.cursor.row, this.drawn.length));
    }
  }

  /** The cursor's row after the terminal rewraps `old`. It is capped, so that no other program's row is erased. */
  private rewrappedRow(old: string[], row: number, columns: number): number {
    if (row < 0) return row;
    const above = old.slice(0, row).reduce((sum, text) => sum + (Math.ceil(visibleWidth(text) / columns) || 1), 0);
    return Math.min(above + Math.floor(this.cursor.col / columns), this.totalKept + row);
  }
}
