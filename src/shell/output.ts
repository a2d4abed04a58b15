// A command's output in bounded memory. The head says what it set out to do, and the tail how it ended.

export class HeadAndTail {
  readonly #half: number;
  #head = "";
  #tail: string[] = [];
  #tailLength = 0;
  #length = 0;

  /** `limit` counts characters. */
  constructor(limit: number) {
    this.#half = limit / 2;
  }

  /** Returns the part of `text` that went into the head. */
  add(text: string): string {
    const room = this.#half - this.#head.length;
    const [head, rest] = [text.slice(0, room), text.slice(room)];
    this.#length += text.length;
    this.#head += head;
    if (rest) this.#tail.push(rest);
    this.#tailLength += rest.length;
    while (this.#tailLength - (this.#tail[0]?.length ?? 0) >= this.#half) {
      this.#tailLength -= this.#tail.shift()?.length ?? 0;
    }
    return head.toWellFormed();
  }

  toString(): string {
    const tail = this.#tail.join("").slice(-this.#half);
    const omitted = this.#length - this.#head.length - tail.length;
    return `${this.#head}${omitted ? `\n…${omitted} characters truncated…\n` : ""}${tail}`.toWellFormed();
  }
}
