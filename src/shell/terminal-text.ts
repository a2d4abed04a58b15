// Turns a command's output into the text that a terminal would end up showing: colours go, and of a line that is drawn
// again and again, as a progress bar's is, only the last state stays.

const SCREEN_ROWS = 24;
/** The cursor cannot be sent further right than this, so a few bytes of output cannot become a long line of blanks. */
const WIDEST_JUMP = 256;

const ESCAPE = String.raw`\x1b`;
const BELL = String.raw`\x07`;
const BACKSPACE = String.raw`\x08`;
const HAS_CONTROLS = new RegExp(`[\r${ESCAPE}${BACKSPACE}${BELL}]`);
const COLOURS = new RegExp(String.raw`${ESCAPE}\[[\d;:]*m`, "g");
const CONTROLS = new RegExp(
  [
    String.raw`${ESCAPE}\[([0-?]*)[ -/]*([@-~])`,
    String.raw`${ESCAPE}[\]P_^][^${BELL}${ESCAPE}\n]*(?:${BELL}|${ESCAPE}\\)`,
    `${ESCAPE}[ -/]*[0-~]`,
    `[\r\n${BACKSPACE}${BELL}]`,
  ].join("|"),
  "g",
);

/** Long lines do not wrap. */
class Screen {
  private readonly scrolledOff: string[] = [];
  private rows: string[][] = [[]];
  private row = 0;
  private column = 0;
  private saved = { row: 0, column: 0 };

  private get cells(): string[] {
    return this.rows[this.row] ?? [];
  }

  print(text: string): void {
    const { cells } = this;
    while (text && cells.length < this.column) cells.push(" ");
    for (const character of text) cells[this.column++] = character;
  }

  obey(control: string): void {
    if (control === "\r") this.column = 0;
    else if (control === "\b") this.column = Math.max(this.column - 1, 0);
    else if (control === "\n") this.newLine();
    else if (control === "\x1b7") this.obeySequence("s", "");
    else if (control === "\x1b8") this.obeySequence("u", "");
    else if (control === "\x1bM") this.obeySequence("A", "");
  }

  /** `action` is the last letter of a sequence that starts with `ESC [`. */
  obeySequence(action: string, parameters: string): void {
    if (!/^[\d;]*$/.test(parameters)) return;
    const [first = 0, second = 0] = parameters.split(";").map(Number);
    const count = first || 1;
    const { row, column } = this;
    if (action === "A") this.moveTo(row - count, column);
    else if (action === "B") this.moveTo(row + count, column);
    else if (action === "C") this.moveTo(row, column + count);
    else if (action === "D") this.moveTo(row, column - count);
    else if (action === "E") this.moveTo(row + count, 0);
    else if (action === "F") this.moveTo(row - count, 0);
    else if (action === "G") this.moveTo(row, count - 1);
    else if (action === "H" || action === "f") this.moveTo(count - 1, second - 1);
    else if (action === "K") this.eraseInLine(first);
    else if (action === "J") this.eraseInScreen(first);
    else if (action === "s") this.saved = { row, column };
    else if (action === "u") this.moveTo(this.saved.row, this.saved.column);
  }

  toString(): string {
    const lastFilled = this.rows.findLastIndex((cells) => cells.length > 0);
    const rows = this.rows.slice(0, Math.max(lastFilled, this.row) + 1).map((cells) => cells.join(""));
    return this.scrolledOff.concat(rows).join("\n");
  }

  private newLine(): void {
    if (this.row === SCREEN_ROWS - 1) this.scrolledOff.push(this.rows.shift()?.join("") ?? "");
    this.moveTo(this.row + 1, 0);
  }

  private moveTo(row: number, column: number): void {
    this.row = Math.min(Math.max(row, 0), SCREEN_ROWS - 1);
    while (this.rows.length <= this.row) this.rows.push([]);
    this.column = Math.min(Math.max(column, 0), Math.max(this.cells.length, WIDEST_JUMP));
  }

  private eraseInLine(mode: number): void {
    const { cells } = this;
    if (mode === 0) cells.length = Math.min(cells.length, this.column);
    else if (mode === 2 || this.column >= cells.length - 1) cells.length = 0;
    else cells.fill(" ", 0, Math.min(this.column + 1, WIDEST_JUMP));
    this.moveTo(this.row, this.column);
  }

  private eraseInScreen(mode: number): void {
    if (mode === 2) this.rows = [];
    else if (mode === 0) this.rows.length = this.row + 1;
    if (mode === 0 || mode === 2) this.eraseInLine(0);
  }
}

export function terminalText(output: string): string {
  // In binary data, bytes that look like controls would erase the rest at random.
  if (!HAS_CONTROLS.test(output) || output.includes("\0")) return output;
  // Most output has only colours and line ends, which need no screen.
  const text = output.replace(COLOURS, "").replaceAll("\r\n", "\n");
  if (!HAS_CONTROLS.test(text)) return text;
  const screen = new Screen();
  let printedUpTo = 0;
  for (const { 0: control, 1: parameters = "", 2: action, index } of text.matchAll(CONTROLS)) {
    screen.print(text.slice(printedUpTo, index));
    printedUpTo = index + control.length;
    if (action) screen.obeySequence(action, parameters);
    else screen.obey(control);
  }
  screen.print(text.slice(printedUpTo));
  return screen.toString();
}
