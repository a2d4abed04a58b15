// A command's output in bounded memory. The head says what it set out to do, and the tail how it ended. It is kept as
// bytes, so that what is dropped is never decoded.

/** Truncated output is only good for reading, and nobody reads more than this. */
const TRUNCATED_BYTES = 2 ** 20;

export class HeadAndTail {
  /** The size of all the output, middle included. */
  totalBytes = 0;
  private readonly half: number;
  private head: Buffer | undefined;
  private chunks: Uint8Array[] = [];
  private chunkBytes = 0;

  /** Output of up to `limit` bytes is kept whole. */
  constructor(private readonly limit: number) {
    this.half = Math.min(limit, TRUNCATED_BYTES) / 2;
  }

  /** Whether the middle has been dropped, so that the output is no longer fit to be used as data. */
  get isCut(): boolean {
    return this.totalBytes > this.limit;
  }

  add(bytes: Uint8Array): void {
    this.chunks.push(bytes);
    this.chunkBytes += bytes.length;
    this.totalBytes += bytes.length;
    if (!this.isCut) return;
    this.head ??= Buffer.concat(this.chunks, this.half);
    while (this.chunkBytes - (this.chunks[0]?.length ?? 0) >= this.half) {
      this.chunkBytes -= this.chunks.shift()?.length ?? 0;
    }
  }

  bytes(): Buffer {
    const kept = Buffer.concat(this.chunks);
    if (!this.head) return kept;
    const note = `\n…${this.totalBytes - 2 * this.half} bytes truncated…\n`;
    return Buffer.concat([this.head, Buffer.from(note), kept.subarray(-this.half)]);
  }

  toString(): string {
    return this.bytes().toString();
  }
}
