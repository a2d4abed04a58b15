// The transcript in the terminal's own scrollback. Rows that have scrolled off the top are never drawn again, because
// the only way to change them is to wipe the scrollback.
import type { Cell } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

export class Scrollback {
  private gone: string[] = [];
  /** The first row that can still be drawn. */
  private next: { cell: Cell; offset: number } | undefined;
  private drawnFor: unknown[] = [];

  /** All that has been printed, ending with `below`. `rows` are the transcript's. */
  render(transcript: Transcript, rows: readonly string[], below: readonly string[], height: number): string[] {
    const drawnFor = [transcript.cells, transcript.layout, height];
    if (drawnFor.some((fact, index) => fact !== this.drawnFor[index])) this.restart();
    this.drawnFor = drawnFor;
    const first = this.firstRow();
    const top = Math.max(first, Math.min(rows.length, rows.length + below.length - height));
    for (const row of rows.slice(first, top)) this.gone.push(row);
    this.markAt(transcript, top);
    return this.gone.concat(rows.slice(top), below);
  }

  /** Another program has had the terminal, so printing goes on below what it left. */
  continueBelow(transcript: Transcript, printed: number): void {
    this.gone = [];
    this.markAt(transcript, printed);
  }

  restart(): void {
    this.gone = [];
    this.next = undefined;
  }

  private firstRow(): number {
    if (!this.next) return 0;
    const { cell, offset } = this.next;
    return cell.start + Math.min(offset, cell.rows?.length ? cell.rows.length + 1 : 0);
  }

  private markAt(transcript: Transcript, row: number): void {
    const cell = transcript.cellAt(row);
    this.next = cell && { cell, offset: row - cell.start };
  }
}
