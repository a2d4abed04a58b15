// The person's terminal. It outlasts the renderers that take turns on it, and turns its bytes into single keys.
import { getTerminalColorMode, ProcessTerminal } from "@earendil-works/pi-tui";
import { Palette } from "./palette.ts";

const FOCUS_IN = "\x1b[I";
const FOCUS_OUT = "\x1b[O";
/** These sequences turn focus reports on and save the title, and then undo both. */
const ENTER = "\x1b[?1004h\x1b[22;0t";
const LEAVE = "\x1b[?1004l\x1b]0;\x07\x1b[23;0t";

/** pi-tui cannot name Home and End as tmux, screen and the Linux console send them, so they go on as xterm's. */
const RESPELLED = new Map([
  ["\x1b[1~", "\x1b[H"],
  ["\x1b[4~", "\x1b[F"],
]);

export class Terminal extends ProcessTerminal {
  /** When the terminal lost the focus. It is undefined while the terminal has it. */
  unfocusedSince: number | undefined;
  isOpen = false;
  palette = new Palette({
    colors: process.env.NO_COLOR ? "none" : getTerminalColorMode(),
    // The Linux console would print a link's address as garbage.
    hyperlinks: !/^(linux|dumb)/.test(process.env.TERM ?? ""),
  });
  private renderer: { onInput(data: string): void; onResize(): void } | undefined;
  private title = "";
  private halfCharacter = "";

  get isFocused(): boolean {
    return this.unfocusedSince === undefined;
  }

  open(): void {
    this.isOpen = true;
    super.start(
      (data) => this.receive(data),
      () => this.renderer?.onResize(),
    );
    this.write(ENTER);
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.title = "";
    this.write(LEAVE);
    super.stop();
  }

  override start(onInput: (data: string) => void, onResize: () => void): void {
    this.renderer = { onInput, onResize };
    // The full-screen renderer turns focus reports off as it stops.
    this.write("\x1b[?1004h");
  }

  override stop(): void {
    this.renderer = undefined;
  }

  override write(data: string): void {
    super.write(this.palette.apply(data));
  }

  override setTitle(title: string): void {
    if (!this.isOpen || title === this.title) return;
    this.title = title;
    super.setTitle(title);
  }

  private receive(data: string): void {
    if (data === FOCUS_IN) this.unfocusedSince = undefined;
    else if (data === FOCUS_OUT) this.unfocusedSince ??= Date.now();
    // pi-tui reads two Escs in one read as Alt+Esc, and hands over an emoji in two halves.
    else if (data === "\x1b\x1b") for (const key of data) this.renderer?.onInput(key);
    else if (/^[\ud800-\udbff]$/.test(data)) this.halfCharacter = data;
    else {
      const key = this.halfCharacter + (RESPELLED.get(data) ?? data);
      this.halfCharacter = "";
      this.renderer?.onInput(key);
    }
  }
}
