// A command's output in bounded memory. The head says what it set out to do, and the tail how it ended.

/** Truncated text is only good for reading, and nobody reads more characters than this. */
const TRUNCATED_LENGTH = 2 ** 20;

export class HeadAndTail {
  private half: number;
  private head = "";
  private tail: string[] = [];
  private tailLength = 0;
  private length = 0;

  /** Text of up to `limit` characters is kept whole. */
  constructor(private readonly limit: number) {
    this.half = limit / 2;
  }

  /** Whether the middle has been dropped, so that the text is no longer fit to be used as data. */
  get isCut(): boolean {
    return this.length > this.limit;
  }

  add(text: string): void {
    const room = this.half - this.head.length;
    const rest = text.slice(room);
    this.length += text.length;
    this.head += text.slice(0, room);
    if (rest) this.tail.push(rest);
    this.tailLength += rest.length;
    if (this.isCut) {
      this.half = Math.min(this.half, TRUNCATED_LENGTH / 2);
      this.head = this.head.slice(0, this.half);
    }
    while (this.tailLength - (this.tail[0]?.length ?? 0) >= this.half) {
      this.tailLength -= this.tail.shift()?.length ?? 0;
    }
  }

  toString(): string {
    const tail = this.tail.join("").slice(-this.half);
    const omitted = this.length - this.head.length - tail.length;
    return `${this.head}${omitted ? `\n…${omitted} characters truncated…\n` : ""}${tail}`.toWellFormed();
  }
}
