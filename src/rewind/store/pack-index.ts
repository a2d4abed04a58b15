// A pack's index: its entries as lines of text, sorted by id. A lookup reads only a few pages of it. The first line
// has the shape of an entry too, and holds the SHA-256 of the other lines, the pack's size and their size.
import * as fs from "node:fs";
import { isMissing } from "../../host/errors.ts";
import { readAt } from "./chunks.ts";
import { formatEntry, ID_LENGTH, LINE_BYTES, type PackEntry, parseEntry } from "./pack-format.ts";

const PAGE_BYTES = 32 * LINE_BYTES;
const KEY_DIGITS = 12;

const keyOf = (id: string): number => Number.parseInt(id.slice(0, KEY_DIGITS), 16);

export function encodeIndex(entries: PackEntry[], packBytes: number): Buffer {
  const index = Buffer.allocUnsafe((entries.length + 1) * LINE_BYTES);
  const lines = index.subarray(LINE_BYTES);
  entries
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .forEach((entry, line) => void lines.write(formatEntry(entry), line * LINE_BYTES, "latin1"));
  index.write(formatEntry({ id: Bun.SHA256.hash(lines, "hex"), offset: packBytes, length: lines.length }), "latin1");
  return index;
}

export class PackIndex implements Disposable {
  private readonly pages = new Map<number, string>();
  private readonly header: PackEntry;

  /** `source` is an open file, or the index itself. */
  constructor(private readonly source: number | Buffer) {
    this.header = parseEntry(this.read(0, LINE_BYTES).toString("latin1"));
  }

  /** Returns undefined if the index is missing, is cut short, or describes a pack of another size. */
  static open(path: string, packBytes: number): PackIndex | undefined {
    using onFailure = new DisposableStack();
    try {
      const fd = fs.openSync(path, "r");
      const index = onFailure.use(new PackIndex(fd));
      if (index.header.offset !== packBytes || LINE_BYTES + index.header.length !== fs.fstatSync(fd).size) return;
      onFailure.move();
      return index;
    } catch (error) {
      if (!isMissing(error)) throw error;
      return undefined;
    }
  }

  /** Hashes are spread evenly, so an id's value tells nearly which page it is on. */
  find(id: string): PackEntry | undefined {
    const key = keyOf(id);
    let low = { page: 0, key: 0 };
    let high = { page: Math.ceil(this.header.length / PAGE_BYTES), key: 16 ** KEY_DIGITS };
    while (low.page < high.page) {
      const estimate = low.page + ((high.page - low.page) * (key - low.key)) / (high.key - low.key);
      const page = Math.min(Math.max(Math.floor(estimate) || 0, low.page), high.page - 1);
      const text = this.page(page);
      const first = text.slice(0, ID_LENGTH);
      const last = text.slice(-LINE_BYTES, ID_LENGTH - LINE_BYTES);
      if (id < first) high = { page, key: keyOf(first) };
      else if (id > last) low = { page: page + 1, key: keyOf(last) };
      else {
        const start = text.indexOf(id);
        return start < 0 ? undefined : parseEntry(text, start);
      }
    }
    return undefined;
  }

  isWhole(): boolean {
    return Bun.SHA256.hash(this.read(LINE_BYTES, this.header.length), "hex") === this.header.id;
  }

  entries(): PackEntry[] {
    const text = this.read(LINE_BYTES, this.header.length).toString("latin1");
    return Array.from({ length: text.length / LINE_BYTES }, (_, line) => parseEntry(text, line * LINE_BYTES));
  }

  [Symbol.dispose](): void {
    if (typeof this.source === "number") fs.closeSync(this.source);
  }

  private page(page: number): string {
    const read = () => this.read(LINE_BYTES + page * PAGE_BYTES, PAGE_BYTES).toString("latin1");
    return this.pages.getOrInsertComputed(page, read);
  }

  private read(position: number, length: number): Buffer {
    const { source } = this;
    return typeof source === "number" ? readAt(source, position, length) : source.subarray(position, position + length);
  }
}
