// Vim's mode and register, and the changes that its commands are made of.
import type { TextBuffer } from "../buffer.ts";
import { after, before, graphemes, lineEnd, lineStart } from "../positions.ts";
import { type Find, firstNonBlank, type Span, spanTo } from "./motions.ts";

export type Mode = "Normal" | "Insert" | "Replace" | "Visual" | "Visual Line";
export type Operator = "delete" | "change" | "yank" | "toggle_case";

const flipCase = (letter: string): string =>
  letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();

export class VimState {
  mode: Mode = "Normal";
  /** Where the selection, or the inserted text, began. */
  anchor = 0;
  lastFind: Find | undefined;
  lastSearch: { query: string; isForward: boolean } | undefined;
  /** The search that is being typed, with its `/` or `?`. */
  typedSearch = "";
  /** How many times the text that is being inserted is wanted, and what goes between the copies. */
  copies = { count: 1, separator: "" };
  /** The column that moves up and down try to keep, for as long as the cursor stays where the last one left it. */
  private goalColumn = { cursor: -1, column: 0 };
  private register = { text: "", isLines: false };

  constructor(readonly buffer: TextBuffer) {}

  get isInserting(): boolean {
    return this.mode === "Insert" || this.mode === "Replace";
  }

  get selection(): Span | undefined {
    if (!this.mode.startsWith("Visual")) return undefined;
    const { text, cursor } = this.buffer;
    return spanTo(text, this.anchor, { at: cursor, extent: this.mode === "Visual" ? "inclusive" : "lines" });
  }

  enter(mode: Mode, at = this.buffer.cursor): void {
    this.mode = mode;
    this.anchor = at;
    this.copies = { count: 1, separator: "" };
    this.buffer.cursor = at;
  }

  /** Outside insert mode the cursor is on a character, never after the line's last. */
  clampCursor(): void {
    const { text, cursor } = this.buffer;
    const isPastEnd = cursor === lineEnd(text, cursor) && cursor > lineStart(text, cursor);
    if (isPastEnd && !this.isInserting) this.buffer.cursor = before(text, cursor);
  }

  move(motion: string, to: number): void {
    const { buffer } = this;
    const { text, cursor } = buffer;
    buffer.cursor = to;
    if (motion !== "up" && motion !== "down" && motion !== "line_end") return;
    const own = [...graphemes(text.slice(lineStart(text, cursor), cursor))].length;
    const column =
      motion === "line_end" ? text.length : this.goalColumn.cursor === cursor ? this.goalColumn.column : own;
    const end = lineEnd(text, to);
    for (let passed = 0; passed < column && buffer.cursor < end; passed++) buffer.cursor = after(text, buffer.cursor);
    this.clampCursor();
    this.goalColumn = { cursor: buffer.cursor, column };
  }

  operate(operator: Operator, { from, to, isLines = false }: Span): void {
    const { buffer } = this;
    const taken = buffer.text.slice(from, to);
    let cursor = from;
    if (operator === "toggle_case") buffer.replace(from, to, taken.replace(/\p{L}/gu, flipCase));
    else if (taken || isLines) this.register = { text: taken, isLines };
    if (operator === "yank" && isLines && lineStart(buffer.text, buffer.cursor) === from) cursor = buffer.cursor;
    else if (operator === "delete" && isLines) {
      // One of the line breaks goes too: the one after, unless these were the last lines.
      buffer.replace(to < buffer.text.length ? from : Math.max(0, from - 1), to + 1, "");
      cursor = firstNonBlank(buffer.text, buffer.cursor);
    } else if (operator === "delete" || operator === "change") buffer.replace(from, to, "");
    this.enter(operator === "change" ? "Insert" : "Normal", cursor);
  }

  /** The paste replaces the selection, if there is one. */
  paste(isAfter: boolean, count: number): void {
    const { buffer, selection } = this;
    const { text, cursor } = buffer;
    const { isLines } = this.register;
    const copies = Array(Math.min(count, 1 + Math.floor(2 ** 20 / (this.register.text.length + 1))))
      .fill(this.register.text)
      .join(isLines ? "\n" : "");
    if (isLines && !selection) {
      const at = (isAfter ? lineEnd : lineStart)(text, cursor);
      buffer.replace(at, at, isAfter ? `\n${copies}` : `${copies}\n`);
      this.enter("Normal", firstNonBlank(buffer.text, isAfter ? at + 1 : at));
    } else if (copies) {
      const at = isAfter ? Math.min(after(text, cursor), lineEnd(text, cursor)) : cursor;
      buffer.replace(selection?.from ?? at, selection?.to ?? at, copies);
      this.enter("Normal", before(buffer.text, buffer.cursor));
    }
  }

  /** Replaces every character of the span except its line breaks. */
  overwrite({ from, to }: Span, character: string): void {
    const old = graphemes(this.buffer.text.slice(from, to));
    this.buffer.replace(from, to, Array.from(old, ({ segment }) => (segment === "\n" ? segment : character)).join(""));
    this.enter("Normal", this.selection ? from : Math.max(from, before(this.buffer.text, this.buffer.cursor)));
  }

  openLine(isBelow: boolean, count: number): void {
    const at = (isBelow ? lineEnd : lineStart)(this.buffer.text, this.buffer.cursor);
    this.buffer.replace(at, at, "\n");
    this.enter("Insert", isBelow ? at + 1 : at);
    this.copies = { count, separator: "\n" };
  }

  joinLines(joins: number): void {
    const { buffer } = this;
    for (let done = 0; done < joins; done++) {
      const end = lineEnd(buffer.text, buffer.cursor);
      if (end === buffer.text.length) return;
      const next = firstNonBlank(buffer.text, end + 1);
      const needsSpace = /\S/.test(buffer.text[end - 1] ?? "") && /\S/.test(buffer.text[next] ?? "");
      buffer.replace(end, next, needsSpace ? " " : "");
      this.enter("Normal", end);
    }
  }
}
