// The compiled executable on a terminal, read through a terminal emulator that is given only whole frames.
import { Terminal } from "@xterm/headless";
import { VERSION } from "../../src/host/identity.ts";
import { Box, EXECUTABLE, until } from "./box.ts";
import { afterTest } from "./cleanup.ts";

const KEYS = {
  enter: "\r",
  esc: "\x1b[27u",
  tab: "\t",
  "shift-tab": "\x1b[Z",
  space: " ",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  "alt-up": "\x1b[1;3A",
  home: "\x1b[H",
  end: "\x1b[F",
  "ctrl-home": "\x1b[1;5H",
  "page-up": "\x1b[5~",
  "page-down": "\x1b[6~",
  "ctrl-/": "\x1f",
  "ctrl-space": "\0",
  f2: "\x1bOQ",
  f3: "\x1bOR",
  f4: "\x1bOS",
};

const BEGIN_FRAME = "\x1b[?2026h";
const END_FRAME = "\x1b[?2026l";
const CURSOR_QUERY = "\x1b[6n";

/** How much of `output` can be shown without showing a part of a frame. Codex waits for an answer inside a frame. */
function showableLength(output) {
  const begin = output.lastIndexOf(BEGIN_FRAME);
  if (begin > output.lastIndexOf(END_FRAME) && !output.includes(CURSOR_QUERY, begin)) return begin;
  const last = output.lastIndexOf("\x1b");
  return last >= 0 && BEGIN_FRAME.startsWith(output.slice(last)) ? last : output.length;
}

export function bytesOf(key) {
  const [, modifier, letter] = key.match(/^(ctrl|alt)-(.)$/) ?? [];
  if (KEYS[key] || !modifier) return KEYS[key] ?? key;
  return modifier === "alt" ? `\x1b${letter}` : String.fromCharCode(letter.charCodeAt(0) & 31);
}

/** A box whose workspace is trusted, so that codEx opens on the composer. */
export function trustedBox({ config = "", ...options } = {}) {
  const box = new Box();
  const trust = `[projects.${JSON.stringify(box.workspace)}]\ntrust_level = "trusted"`;
  box.configure({ model: "test-model", ...options, config: `${config}\n${trust}` });
  return box;
}

export class Screen {
  /** Everything that codEx has written. */
  output = "";
  title = "";

  /** `background` is what the terminal answers when asked, as `rrrr/gggg/bbbb`. `command` replaces the executable. */
  constructor(box, { args = [], columns = 80, rows = 24, env = {}, background, command = [EXECUTABLE] } = {}) {
    this.box = box;
    this.emulator = new Terminal({ cols: columns, rows, allowProposedApi: true, scrollback: 10_000 });
    const decoder = new TextDecoder();
    let held = "";
    const data = (_, bytes) => {
      const text = decoder.decode(bytes, { stream: true });
      this.output += text;
      this.onOutput?.(text);
      held += text;
      const length = showableLength(held);
      this.emulator.write(held.slice(0, length));
      held = held.slice(length);
    };
    this.child = Bun.spawn([...command, ...args], {
      cwd: box.workspace,
      env: { ...box.env, TERM: "xterm-256color", COLORTERM: "truecolor", ...env },
      terminal: { cols: columns, rows, data },
    });
    this.emulator.onData((reply) => this.write(reply));
    this.emulator.onTitleChange((title) => {
      this.title = title;
    });
    this.emulator.parser.registerOscHandler(11, () => background && this.write(`\x1b]11;rgb:${background}\x07`));
    afterTest(async () => {
      this.child.kill("SIGKILL");
      await this.child.exited;
      this.child.terminal.close();
    });
  }

  /** Starts codEx and waits for the composer. */
  static async open(box = trustedBox(), options = {}) {
    const screen = new Screen(box, options);
    await screen.see("context left");
    return screen;
  }

  rowsFrom(first) {
    const buffer = this.emulator.buffer.active;
    const rows = Array.from({ length: buffer.length - first }, (_, row) => buffer.getLine(first + row));
    return rows.map((row) => row.translateToString(true).trimEnd());
  }

  /** The first screen's tip is chosen at random, so its words are left out: a test could be waiting for them. */
  get text() {
    return this.rowsFrom(this.emulator.buffer.active.baseY)
      .join("\n")
      .replace(/(?<=^ {2}Tip:).+(\n {2}.+)*/m, (tip) => tip.replace(/.+/g, ""));
  }

  get scrollback() {
    return this.rowsFrom(0).join("\n");
  }

  /** The text without what differs between runs, and with each run of empty rows as one. */
  get snapshot() {
    return this.text
      .replaceAll(this.box.root, "/box")
      .replaceAll(VERSION, "<version>")
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "<id>")
      .replace(/\b\d\d:\d\d\b/g, "<time>")
      .replace(/(<1|\b\d+(\.\d+)?)m?s\b/g, "<n>s")
      .replace(/(\S) {8,}/g, "$1        ")
      .replace(/\n{3,}/g, "\n\n")
      .replace(/^\n+|\n+$/g, "");
  }

  /** The emulator's cell where `text` starts, for its colours and attributes. */
  cellAt(text) {
    const buffer = this.emulator.buffer.active;
    const rows = this.text.split("\n");
    const row = rows.findIndex((line) => line.includes(text));
    return buffer.getLine(buffer.baseY + row).getCell(rows[row].indexOf(text));
  }

  async waitFor(condition, what) {
    await until(condition).catch(() => {
      throw new Error(`Gave up waiting for ${what} on this screen:\n${this.text}`);
    });
  }

  see(text) {
    return this.waitFor(() => (text instanceof RegExp ? text.test(this.text) : this.text.includes(text)), text);
  }

  gone(text) {
    return this.waitFor(() => !this.text.includes(text), `the end of ${text}`);
  }

  write(bytes) {
    if (!this.child.terminal.closed) this.child.terminal.write(bytes);
    return true;
  }

  /** Keys by name, such as `ctrl-t`, far enough apart not to be taken for a paste. */
  async press(...keys) {
    for (const key of keys) {
      this.write(bytesOf(key));
      await Bun.sleep(30);
    }
  }

  paste(text) {
    this.write(`\x1b[200~${text}\x1b[201~`);
  }

  /** Writes text, and waits until its end shows. */
  async type(text) {
    const before = this.text;
    this.write(text);
    await this.waitFor(() => this.text !== before && this.text.includes(text.trim().slice(-8)), text);
    await Bun.sleep(60);
  }

  async send(text) {
    await this.type(text);
    await this.press("enter");
  }

  /** Sends a prompt and waits for the end of its turn. */
  async turn(prompt, ...replies) {
    const asked = this.box.model.requests.length;
    // The last frame may still be from before the turn, and end as a finished one does.
    const finished = () =>
      this.text.includes("to interrupt)") ? null : this.text.match(/[\s\S]*Worked for(?=[^›]*›[^›]*$)/);
    const before = finished()?.[0];
    this.box.model.replies = [...replies];
    await this.send(prompt);
    await this.waitFor(() => this.box.model.requests.length >= asked + Math.max(1, replies.length), "the requests");
    await this.waitFor(() => finished() && finished()[0] !== before, "the end of the turn");
  }

  resize(columns, rows) {
    this.emulator.resize(Math.max(2, columns), rows);
    this.child.terminal.resize(columns, rows);
  }
}
