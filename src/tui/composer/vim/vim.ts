// Vim editing over the draft. In insert mode the composer's own keys apply, and only Esc belongs to vim.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import type { Keymap } from "../../keys/keymap.ts";
import { pastedText, strokeOf, typedText } from "../../keys/stroke.ts";
import { oneLine } from "../../text.ts";
import type { TextBuffer } from "../buffer.ts";
import { after, before, graphemes, lineEnd, lineStart } from "../positions.ts";
import { type KeyReader, type Outcome, readCommand } from "./grammar.ts";
import { VimState } from "./state.ts";

/** What `.` does again: a command's keys, and the text that was typed after it. */
interface Change {
  keys: string[];
  inserted: string;
}

export class Vim extends VimState {
  private reader: KeyReader<Outcome> | undefined;
  /** The keys of the command in progress. */
  private typed: string[] = [];
  private textBeforeChange = "";
  private lastChange: Change | undefined;

  constructor(
    buffer: TextBuffer,
    private readonly keys: Keymap,
  ) {
    super(buffer);
  }

  get prompt(): string {
    return this.typedSearch && oneLine(this.typedSearch) + CURSOR_MARKER;
  }

  /** Drops a half-typed command, after the draft has been replaced. */
  restart(mode = this.isInserting ? this.mode : "Normal"): void {
    Object.assign(this, { reader: undefined, typed: [], typedSearch: "" });
    this.enter(mode);
    this.clampCursor();
  }

  /** Returns undefined for a key of the composer's. `older` and `newer` are moves past the first and last line. */
  handleKey(data: string): "taken" | "older" | "newer" | undefined {
    if (this.isInserting) return this.handleInsertKey(data) ? "taken" : undefined;
    if (strokeOf(data) === "ctrl-c") this.restart();
    if (!this.reader && !this.startsCommand(data)) return undefined;
    if (this.typed.length === 0) this.textBeforeChange = this.buffer.text;
    const outcome = this.feed(data);
    // The first stroke of a chord comes again, within the whole chord.
    if (!this.keys.pendingChord) this.typed.push(data);
    if (typeof outcome === "object") this.repeat(outcome.repeat);
    if (!this.reader && this.mode === "Normal") this.finishChange("", !outcome);
    return outcome === "older" || outcome === "newer" ? outcome : "taken";
  }

  /** Whether a key starts a command. In an empty draft `/`, `!` and `?` keep their meaning in the composer. */
  private startsCommand(data: string): boolean {
    const text = typedText(data);
    if (this.buffer.text === "" && /^[/!?]$/.test(text ?? "")) {
      if (text !== "?") this.restart("Insert");
      return false;
    }
    if (pastedText(data) !== undefined) this.restart("Insert");
    if (strokeOf(data) === "esc") return this.mode !== "Normal";
    return Boolean(text ?? this.keys.action("vim_normal", data));
  }

  private feed(data: string): Outcome {
    if (!this.reader) {
      this.reader = readCommand(this, this.keys);
      this.reader.next();
    }
    const step = this.reader.next(data);
    if (!step.done) return undefined;
    this.reader = undefined;
    this.clampCursor();
    return step.value;
  }

  private handleInsertKey(data: string): boolean {
    const text = typedText(data);
    if (strokeOf(data) === "esc") {
      this.finishChange(this.buffer.text.slice(this.anchor, this.buffer.cursor), this.typed.length > 0);
      this.leaveInsert();
    } else if (text && this.mode === "Replace") this.type(text);
    else return false;
    return true;
  }

  private type(typed: string): void {
    const { text, cursor } = this.buffer;
    let to = cursor;
    if (this.mode === "Replace")
      for (const _ of graphemes(typed)) to = Math.min(after(text, to), lineEnd(text, cursor));
    this.buffer.replace(cursor, to, typed);
  }

  private leaveInsert(): void {
    const inserted = this.buffer.text.slice(this.anchor, this.buffer.cursor);
    this.buffer.insert((this.copies.separator + inserted).repeat(this.copies.count - 1));
    const { text, cursor } = this.buffer;
    this.enter("Normal", Math.max(lineStart(text, cursor), before(text, cursor)));
  }

  private finishChange(inserted: string, isRepeatable: boolean): void {
    if (isRepeatable && this.buffer.text !== this.textBeforeChange) this.lastChange = { keys: this.typed, inserted };
    this.typed = [];
  }

  /** A count takes the place of the change's own. */
  private repeat(count: number | undefined): void {
    if (!this.lastChange) return;
    const { keys, inserted } = this.lastChange;
    const uncounted = keys.slice(keys.findIndex((key) => !/^\d$/.test(key)));
    for (const key of count ? [...String(count), ...uncounted] : keys) this.feed(key);
    if (!this.isInserting) return;
    this.type(inserted);
    this.leaveInsert();
  }
}
