// Finding text in styled rows, whatever its case. The pager and the transcript share it.
import { strokeOf } from "../keys/stroke.ts";
import { hints, justify, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { TextField } from "./text-input.ts";

interface Match {
  row: number;
  from: number;
  to: number;
}

interface Searchable {
  rows(): readonly string[];
  origin(): number;
  /** Which way Enter goes: 1 is down. */
  direction: 1 | -1;
  reveal(row: number): void;
  close(): void;
}

/** Paints the columns `from` up to `to` of a styled row. */
function paintColumns(row: string, from: number, to: number, paint: (text: string) => string): string {
  const middle = Bun.stripANSI(Bun.sliceAnsi(row, from, to));
  return Bun.sliceAnsi(row, 0, from) + paint(middle) + Bun.sliceAnsi(row, to);
}

export class Find {
  private readonly field = new TextField();
  private matches: Match[] = [];
  private index = 0;

  constructor(private readonly subject: Searchable) {}

  handleInput(data: string): void {
    const { subject } = this;
    const { direction } = subject;
    const steps: Record<string, number> = {
      enter: direction,
      f3: direction,
      "ctrl-n": direction,
      "ctrl-p": -direction,
      "shift-enter": -direction,
      up: -1,
      down: 1,
    };
    const stroke = strokeOf(data) ?? "";
    const step = steps[stroke];
    if (stroke === "esc") subject.close();
    else if (step) this.select(this.index + step);
    else {
      this.field.handleInput(data);
      this.search();
    }
  }

  /** Searches again, and goes to the match nearest the origin. */
  private search(): void {
    const origin = this.subject.origin();
    const pattern = new RegExp(RegExp.escape(this.field.value), "gi");
    this.matches = (this.field.value ? this.subject.rows() : []).flatMap((styled, row) => {
      const text = Bun.stripANSI(styled);
      return Array.from(text.matchAll(pattern), (found) => {
        const from = widthOf(text.slice(0, found.index));
        return { row, from, to: from + widthOf(found[0]) };
      });
    });
    const below = this.matches.findIndex(({ row }) => row >= origin);
    const above = this.matches.findLastIndex(({ row }) => row <= origin);
    this.select(this.subject.direction > 0 ? Math.max(0, below) : above);
  }

  /** A copy of `rows`, with the matches marked in the `count` rows from `top`. */
  mark(rows: readonly string[], top: number, count: number): string[] {
    const marked = [...rows];
    this.matches.forEach(({ row, from, to }, index) => {
      if (row < top || row >= top + count || row >= rows.length) return;
      const paint = (text: string) => style.inverse(index === this.index ? style.warning(style.bold(text)) : text);
      marked[row] = paintColumns(marked[row] ?? "", from, to, paint);
    });
    return marked;
  }

  render(width: number): string[] {
    const { length } = this.matches;
    const count = length > 0 ? `${this.index + 1} of ${length}` : this.field.value && "no match";
    const field = `  ${style.bold("Find:")} ${this.field.render(width - widthOf(count) - 14)}`;
    const keys = hints(["enter", "next"], ["ctrl+p", "previous"], ["esc", "close"]);
    return [justify(field, style.dim(count), width - 2), `  ${keys}`];
  }

  private select(index: number): void {
    this.index = (index + this.matches.length) % this.matches.length || 0;
    const match = this.matches[this.index];
    if (match) this.subject.reveal(match.row);
  }
}
