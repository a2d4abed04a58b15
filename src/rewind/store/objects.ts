// Stores each distinct content once, named by its SHA-256: a few objects loose, and many or large ones in a pack. An
// object appears whole or not at all, and is checked against its name whenever it is read.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../host/errors.ts";
import { CHUNK_BYTES, type Content, ContentHasher, chunksOf, chunksOfFile, hashChunks, hashFile } from "./chunks.ts";
import { DiskSpace, diskSize } from "./disk-space.ts";
import { LooseObjects, PACKS_FOLDER } from "./loose.ts";
import type { Pack } from "./pack.ts";
import { PackWriter } from "./pack-writer.ts";
import { Packs } from "./packs.ts";

export const OBJECT_ID = /^[0-9a-f]{64}$/;
/** A batch that has written this many loose objects, or a chunk's worth of them, goes on in a pack. */
const MOST_LOOSE = 64;

export class DamagedStore extends UserError {}

/** One place that holds an object. There can be two after a kill, or after a damaged object was stored again. */
interface Copy {
  path: string;
  chunks(): Iterable<Buffer>;
}

/** What one call of `discardingIfFull` has written. */
interface Batch {
  ids: string[];
  loose: string[];
  looseBytes: number;
  packs: Pack[];
  isBulky: boolean;
}

export class Objects implements Disposable {
  /** The disk space taken by what this instance has added. */
  added = 0;
  readonly space: DiskSpace;
  readonly loose: LooseObjects;
  readonly packs: Packs;
  private readonly written = new Set<string>();
  /** The objects that were found damaged, which are written again when they are next put. */
  private readonly altered = new Set<string>();
  private batch: Batch | undefined;
  private writer: PackWriter | undefined;

  constructor(
    readonly dir: string,
    private readonly beforePack?: () => void,
  ) {
    this.space = new DiskSpace(dirname(dir));
    this.loose = new LooseObjects(dir);
    this.packs = new Packs(join(dir, PACKS_FOLDER), this.space);
  }

  /** Runs `work` as one batch. If it runs out of space, is cancelled or fails otherwise, what it wrote is removed. */
  async discardingIfFull<T>(work: () => Promise<T>): Promise<T> {
    if (this.batch) return work();
    const batch: Batch = { ids: [], loose: [], looseBytes: 0, packs: [], isBulky: false };
    const added = this.added;
    this.batch = batch;
    try {
      const result = await work();
      this.finishPack();
      return result;
    } catch (error) {
      this.closeWriter();
      // Listings come last and go first, so a kill leaves none that names a removed object.
      for (const pack of batch.packs.reverse()) this.packs.remove(pack);
      for (const id of batch.loose.reverse()) this.loose.remove(id);
      for (const id of batch.ids) this.written.delete(id);
      this.loose.removeEmptyFolders();
      this.added = added;
      throw error;
    } finally {
      this.batch = undefined;
    }
  }

  /** Sends the rest of the batch to a pack. */
  expectBulk(): void {
    if (!this.batch) return;
    this.batch.isBulky = true;
    this.loose.expectManyLookups();
  }

  /** Makes all that has been put visible to other processes. */
  finishPack(): void {
    if (!this.writer) return;
    const pack = this.packs.add(this.writer);
    this.closeWriter();
    this.batch?.packs.push(pack);
    this.added += pack.diskBytes;
  }

  /** A loose object of another `size`, as a power cut can leave it, counts as absent. */
  has(id: string, size?: number): boolean {
    if (this.written.has(id)) return true;
    if (this.altered.has(id)) return false;
    const looseSize = this.loose.sizeOf(id);
    if (looseSize !== undefined && looseSize === (size ?? looseSize)) return true;
    return this.packs.all.some((pack) => pack.find(id));
  }

  /** Whether this instance added the object, which means that the store did not hold it before. */
  isNew(id: string): boolean {
    return this.written.has(id) && !this.altered.has(id);
  }

  put(content: string | Uint8Array): string {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    return this.putBytes(bytes, (writer, chunk) => writer.addChunk(chunk));
  }

  /** Within a batch, lets other threads compress while this one reads the next file. The caller must `drain`. */
  putInBackground(content: Uint8Array): string {
    return this.putBytes(content, (writer, chunk) => writer.addChunkInBackground(chunk));
  }

  /** Waits for the other threads: until they are done, or else until they can take more. */
  drain(all: boolean): Promise<void> | undefined {
    return all || this.writer?.isBacklogged ? this.writer?.drain(all) : undefined;
  }

  /** Stores what it reads, so the object is true to its name even if the file changes meanwhile. */
  putStreaming(source: number): Content {
    if (fs.fstatSync(source).size <= CHUNK_BYTES) {
      const content = Buffer.concat(Array.from(chunksOf(source), (chunk) => Buffer.from(chunk)));
      return { id: this.put(content), size: content.length };
    }
    // Content that is already stored needs neither room nor compressing.
    const hashed = hashFile(source);
    if (this.has(hashed.id, hashed.size)) return hashed;
    return this.pack((writer) => hashChunks(chunksOf(source), (chunk) => writer.addChunk(chunk)));
  }

  /** Does what `putStreaming` does for a large file, within a batch, and awaits `pause` after each chunk. */
  async putStreamingInBackground(source: number, buffer: Buffer, pause: () => Promise<void>): Promise<Content> {
    const read = async (writer?: PackWriter) => {
      const hasher = new ContentHasher();
      for (const chunk of chunksOf(source, buffer)) {
        hasher.add(chunk);
        writer?.addChunkInBackground(chunk);
        await pause();
      }
      return hasher.finish();
    };
    const hashed = await read();
    if (this.has(hashed.id, hashed.size)) return hashed;
    const content = await read(this.openWriter());
    return this.pack(() => content);
  }

  read(id: string): Buffer {
    let chunks: Buffer[] = [];
    this.findWhole(id, (copy) => {
      chunks = Array.from(copy.chunks(), (chunk) => Buffer.from(chunk));
      return chunks;
    });
    return Buffer.concat(chunks);
  }

  /** Throws unless the object is whole. With `destination`, copies it there as well. */
  check(id: string, destination?: number): void {
    if (destination === undefined) return void this.findWhole(id);
    // What has been written cannot be taken back, so a choice between copies is made first.
    const [first, second] = this.copiesOf(id);
    const copy = first && !second ? first : this.findWhole(id);
    const copied = hashChunks(copy.chunks(), (chunk) => fs.writeFileSync(destination, chunk));
    if (copied.id !== id) throw this.damaged(id, "has been altered");
  }

  /** The files that hold the object. */
  pathsOf(id: string): string[] {
    return Array.from(this.copiesOf(id), ({ path }) => path);
  }

  /** Names a loose object by its file, and any other by its id and where it belongs. */
  describe(id: string): string {
    const [path = this.dir] = this.pathsOf(id);
    return path === this.loose.pathOf(id) ? path : `object ${id} in ${path}`;
  }

  damaged(id: string, how: string): DamagedStore {
    return new DamagedStore(`The snapshot store is damaged: ${this.describe(id)} ${how}. Run \`codex rewind verify\`.`);
  }

  /** Removes what is not live, and returns the disk space that the rest takes. */
  prune(isLive: (id: string) => boolean, toleratedWaste: number): number {
    for (const id of this.written) if (!isLive(id)) this.written.delete(id);
    const looseBytes = this.loose.prune(isLive);
    this.packs.prune(isLive, toleratedWaste);
    this.packs.mergeSmall();
    this.loose.removeEmptyFolders();
    this.added = 0;
    return looseBytes + this.packs.diskBytes;
  }

  [Symbol.dispose](): void {
    this.closeWriter();
    this.packs[Symbol.dispose]();
  }

  private putBytes(content: Uint8Array, addChunk: (writer: PackWriter, chunk: Uint8Array) => void): string {
    const id = Bun.SHA256.hash(content, "hex");
    const size = content.length;
    if (this.has(id, size)) return id;
    const { batch } = this;
    if (batch && (batch.loose.length >= MOST_LOOSE || batch.looseBytes + size > CHUNK_BYTES)) this.expectBulk();
    if (batch?.isBulky || size > CHUNK_BYTES) {
      this.pack((writer) => {
        for (let at = 0; at === 0 || at < size; at += CHUNK_BYTES)
          addChunk(writer, content.subarray(at, at + CHUNK_BYTES));
        return { id, size };
      });
      return id;
    }
    this.space.take(diskSize(size), 1);
    this.loose.write(id, content);
    this.added += diskSize(size);
    this.record(id);
    if (batch) {
      batch.loose.push(id);
      batch.looseBytes += size;
    }
    return id;
  }

  /** Adds one object to the batch's pack. Outside a batch, the object gets a pack of its own. */
  private pack(addChunks: (writer: PackWriter) => Content): Content {
    try {
      const writer = this.openWriter();
      const content = addChunks(writer);
      writer.endObject(content.id);
      if (!this.batch) this.finishPack();
      this.record(content.id);
      return content;
    } catch (error) {
      if (this.batch) this.writer?.dropUnfinishedObject();
      else this.closeWriter();
      throw error;
    }
  }

  private record(id: string): void {
    this.written.add(id);
    this.batch?.ids.push(id);
  }

  private openWriter(): PackWriter {
    if (this.writer) return this.writer;
    this.space.take(0, 2);
    this.beforePack?.();
    this.writer = new PackWriter(this.packs.dir, (bytes) => this.space.take(bytes, 0));
    return this.writer;
  }

  private closeWriter(): void {
    this.writer?.[Symbol.dispose]();
    this.writer = undefined;
  }

  /** The packs are searched only if the loose copy is not enough. */
  private *copiesOf(id: string): Generator<Copy> {
    const path = this.loose.pathOf(id);
    if (this.loose.sizeOf(id) !== undefined) yield { path, chunks: () => chunksOfFile(path) };
    else if (this.written.has(id)) this.finishPack();
    for (const pack of this.packs.all) {
      const entry = pack.find(id);
      if (entry) yield { path: pack.path, chunks: () => pack.chunks(entry) };
    }
  }

  /** A failure may be an index's fault, so the indexes are checked before the object is called damaged. */
  private findWhole(id: string, read = (copy: Copy) => copy.chunks()): Copy {
    const whole = this.copiesOf(id).find((copy) => hashChunks(read(copy)).id === id);
    if (whole) return whole;
    if (this.packs.all.filter((pack) => pack.repairIndex()).length > 0) return this.findWhole(id, read);
    this.written.delete(id);
    this.altered.add(id);
    throw this.damaged(id, this.pathsOf(id).length > 0 ? "has been altered" : "is missing");
  }
}
