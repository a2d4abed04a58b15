// Markdown that is still arriving. What can no longer change is laid out once, so a frame costs only the newest part.
import type { Token, Tokens } from "@earendil-works/pi-tui";
import { lex, listItems, type MarkdownOptions, renderBlocks } from "./markdown.ts";

/** An open block of code is settled in pieces of at least this many lines, cut at an empty one. */
const CODE_PIECE = 60;

export class MarkdownStream {
  private settled: string[] = [];
  /** How much of the source the settled rows stand for. */
  private length = 0;
  /** The opening line of the block of code that the rest of the source begins in. */
  private fence = "";
  /** Whether the rows match a render of the whole. Code coloured in pieces can differ inside a string or comment. */
  isExact = true;

  constructor(private readonly options: MarkdownOptions) {}

  /** `source` extends the source of the call before. */
  render(source: string): string[] {
    // A line that is still growing may yet turn into another kind of block, so only whole lines settle anything.
    this.settle(source.slice(this.length, source.lastIndexOf("\n") + 1));
    return this.settled.concat(renderBlocks(lex(this.fence + source.slice(this.length)), this.options));
  }

  private settle(lines: string): void {
    const source = this.fence + lines;
    const tokens = lex(source);
    const last = tokens.findLastIndex((token) => token.type !== "space");
    const open = tokens[last];
    if (!open) return;
    const start = source.lastIndexOf(open.raw.trimEnd());
    if (start < 0) return;
    const rows = renderBlocks(tokens.slice(0, last), this.options);
    if (rows.length > 0) this.advance([...rows, ""], start, "");
    if (open.type === "list") this.settleItems(open as Tokens.List);
    else if (open.type === "code") this.settleCode(open);
  }

  private settleItems({ items, raw }: Tokens.List): void {
    const done = items.slice(0, -1);
    const length = done.reduce((sum, item) => sum + item.raw.length, 0);
    if (!raw.startsWith(done.map((item) => item.raw).join(""))) return;
    this.advance(listItems(done, this.options), length, "");
  }

  private settleCode({ raw }: Token): void {
    const fence = /^(```|~~~)(?!mermaid).*\n/.exec(raw)?.[0];
    const cut = raw.trimEnd().lastIndexOf("\n\n") + 2;
    if (!fence || raw.slice(0, cut).split("\n").length < CODE_PIECE) return;
    this.advance(renderBlocks(lex(raw.slice(0, cut) + fence.replace(/[^`~].*/s, "")), this.options), cut, fence);
    this.isExact = false;
  }

  private advance(rows: string[], length: number, fence: string): void {
    this.settled = this.settled.concat(rows);
    this.length += length - this.fence.length;
    this.fence = fence;
  }
}
