// The transcript in the terminal's own scrollback. Rows that have scrolled off the top are never drawn again, because
// the only way to change them is to wipe the scrollback.
import { fit } from "../text.ts";
import type { Cell, Look } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

export class Scrollback {
  private gone: string[] = [];
  /** The transcript's rows that are still on the screen, and where they begin. */
  private visible: string[] = [];
  private first: { cell: Cell; offset: number } | undefined;
  /** When any of these changes, everything is printed afresh. */
  private printedFor: unknown[] = [];

  /** All that has been printed, ending with `below`. */
  render(transcript: Transcript, look: Look, below: readonly string[], height: number): string[] {
    const rows = transcript.render(look);
    const facts = [transcript.cells[0], look.width, look.raw, height];
    if (this.printedFor.some((fact, index) => fact !== facts[index])) this.restart([]);
    this.printedFor = facts;
    const { cell, offset = 0 } = this.first ?? {};
    const from = cell ? cell.start + Math.min(offset, cell.rows?.length ? cell.rows.length + 1 : 0) : 0;
    const top = Math.max(from, Math.min(rows.length, rows.length + below.length - height));
    for (const row of rows.slice(from, top)) this.gone.push(fit(row, look.width));
    this.startAt(transcript, top);
    this.visible = rows.slice(top).map((row) => fit(row, look.width));
    return this.gone.concat(this.visible, below);
  }

  /** What stays behind when the terminal is given up. Afterwards, printing goes on below whatever is there by then. */
  part(transcript: Transcript, look: Look, height: number): string[] {
    const printed = this.render(transcript, look, [], height);
    this.gone = [];
    this.startAt(transcript, transcript.render(look).length);
    return printed.slice(0, -1);
  }

  /** The next transcript is printed below this one, and not in its place. */
  keep(): void {
    this.restart(this.gone.concat(this.visible));
  }

  private restart(gone: string[]): void {
    this.gone = gone;
    this.first = undefined;
    this.printedFor = [];
  }

  private startAt(transcript: Transcript, row: number): void {
    const cell = transcript.cellAt(row);
    this.first = cell && { cell, offset: row - cell.start };
  }
}
