// A finished pack. Its index is only a cache of its labels, and is rebuilt when it is missing or damaged.
import * as fs from "node:fs";
import { PRIVATE_FILE } from "../../host/files.ts";
import { withFile } from "./chunks.ts";
import { diskSize, isOutOfSpace } from "./disk-space.ts";
import { findLabels, LABEL_BYTES, LINE_BYTES, type PackEntry, unpack } from "./pack-format.ts";
import { encodeIndex, PackIndex } from "./pack-index.ts";

export const PACK_SUFFIX = ".pack";

export function indexPathOf(packPath: string): string {
  return `${packPath.slice(0, -PACK_SUFFIX.length)}.idx`;
}

export class Pack implements Disposable {
  readonly bytes: number;
  private index: PackIndex | undefined;
  private isIndexChecked = false;

  constructor(readonly path: string) {
    this.bytes = fs.statSync(path).size;
  }

  /** The disk space that the pack and its index take. */
  get diskBytes(): number {
    const index = fs.statSync(indexPathOf(this.path), { throwIfNoEntry: false });
    return diskSize(this.bytes) + diskSize(index?.size ?? LINE_BYTES);
  }

  /** A damaged index may give a wrong answer until `repairIndex` is called. */
  find(id: string): PackEntry | undefined {
    return this.openIndex().find(id);
  }

  /** Every entry, in the order of the pack. */
  entries(): PackEntry[] {
    this.repairIndex();
    return this.openIndex()
      .entries()
      .sort((a, b) => a.offset - b.offset);
  }

  *chunks(entry: PackEntry): Generator<Buffer> {
    const fd = fs.openSync(this.path, "r");
    try {
      yield* unpack(fd, entry);
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Reads the whole index, and returns whether it had to be rebuilt. */
  repairIndex(): boolean {
    const index = this.openIndex();
    const isDamaged = !this.isIndexChecked && !index.isWhole();
    if (isDamaged) this.rebuildIndex();
    this.isIndexChecked = true;
    return isDamaged;
  }

  /** Blanks the entries' labels, which needs no free space. Pruning later frees their bytes. */
  drop(entries: PackEntry[]): void {
    const dropped = new Set(entries.map(({ offset }) => offset));
    const kept = this.entries().filter(({ offset }) => !dropped.has(offset));
    this.removeIndex();
    withFile(this.path, "r+", (fd) => {
      const blank = Buffer.alloc(LINE_BYTES);
      for (const { offset, length } of entries)
        fs.writeSync(fd, blank, 0, LINE_BYTES, offset + length + LABEL_BYTES - LINE_BYTES);
    });
    this.saveIndex(kept);
  }

  remove(): void {
    fs.rmSync(this.path, { force: true });
    this.removeIndex();
  }

  [Symbol.dispose](): void {
    this.index?.[Symbol.dispose]();
    this.index = undefined;
  }

  private openIndex(): PackIndex {
    this.index ??= PackIndex.open(indexPathOf(this.path), this.bytes) ?? this.rebuildIndex();
    return this.index;
  }

  private removeIndex(): void {
    this[Symbol.dispose]();
    fs.rmSync(indexPathOf(this.path), { force: true });
  }

  private rebuildIndex(): PackIndex {
    this.removeIndex();
    return this.saveIndex(withFile(this.path, "r", (fd) => [...findLabels(fd)]));
  }

  /** On a full disk, the index serves from memory. */
  private saveIndex(entries: PackEntry[]): PackIndex {
    const encoded = encodeIndex(entries, this.bytes);
    try {
      fs.writeFileSync(indexPathOf(this.path), encoded, { mode: PRIVATE_FILE });
    } catch (error) {
      this.removeIndex();
      if (!isOutOfSpace(error)) throw error;
    }
    this.index = new PackIndex(encoded);
    this.isIndexChecked = true;
    return this.index;
  }
}
