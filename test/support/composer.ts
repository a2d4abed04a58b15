// The composer alone, in this process, with a record of what it hands on.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { Composer } from "../../src/tui/composer/composer.ts";
import { Keymap } from "../../src/tui/keys/keymap.ts";
import { asPaste } from "../../src/tui/keys/stroke.ts";
import { bytesOf } from "./screen.ts";

export class Typist {
  sent = [];
  stored = [];
  errors = [];
  /** The keys that the composer left to the screen. */
  passed = [];

  constructor({ keymap = {}, vim = false, history = [], files = [], cwd = "/", env = {}, width = 60, ...more } = {}) {
    this.width = width;
    this.keys = new Keymap(keymap);
    this.composer = new Composer({
      keys: this.keys,
      host: { platform: "linux", env, home: cwd, codexHome: cwd },
      cwd: () => cwd,
      usesVim: () => vim,
      commands: () => ["rename", "resume", "quit"].map((name) => ({ name, description: `Does ${name}` })),
      submit: (submission, queue) => this.sent.push(queue ? { ...submission, queue } : submission),
      searchFiles: async (query) => ({
        matches: files.filter((path) => path.includes(query)).map((path) => ({ path })),
      }),
      enabledSkills: async () => [],
      history: {
        list: async (end = history.length) => ({
          prompts: history.slice(Math.max(0, end - 2), end),
          earlier: end > 2 ? end - 2 : undefined,
        }),
        append: async (text) => this.stored.push(text),
      },
      showError: (message) => this.errors.push(message),
      releaseTerminal: (run) => run(),
      requestRender() {},
      ...more,
    });
  }

  /** Characters, and keys by name such as `<ctrl-a>`. */
  async type(script) {
    for (const [character, name] of script.matchAll(/<([a-z-]+)>|./gsu)) {
      if (!this.composer.handleKey(this.keys.joinChord(name ? bytesOf(name) : character))) this.passed.push(name);
      this.composer.render(this.width, 30);
      await new Promise(setImmediate);
    }
    return this;
  }

  paste(text) {
    this.composer.handleKey(asPaste(text));
  }

  /** With `|` for the cursor. */
  get rows() {
    const rows = this.composer.render(this.width, 30);
    return rows.map((row) => Bun.stripANSI(row.replace(CURSOR_MARKER, "|")).trimEnd());
  }

  get draft() {
    const { rows } = this;
    const lines = rows.slice(rows.indexOf("") + 1, -1).map((row) => row.slice(2));
    return lines.join("\n").replace(this.composer.placeholder, "");
  }
}
