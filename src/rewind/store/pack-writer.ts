// Writes one pack, which gets its name last, and so appears whole or not at all.
import * as fs from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE } from "../../host/files.ts";
import { CHUNK_BYTES, chunksOf, withFile } from "./chunks.ts";
import { indexPathOf, PACK_SUFFIX, Pack } from "./pack.ts";
import { COMPRESSION, labelOf, lengthPrefixOf, type PackEntry } from "./pack-format.ts";
import { encodeIndex } from "./pack-index.ts";

/** A smaller chunk is compressed sooner than it is handed to another thread. */
const SMALLEST_IN_BACKGROUND = 16 * 1024;
const MOST_QUEUED_BYTES = 4 * CHUNK_BYTES;
const RING_BYTES = 2 * MOST_QUEUED_BYTES;

/** A frame that waits its turn to be written, or the id that ends an object. */
type Queued = { frame: Buffer | Promise<Buffer>; chunkBytes: number; ringEnd?: number } | string;

/** Disposing of a writer that has not finished removes what it wrote. */
export class PackWriter implements Disposable {
  /** The names of packs sort by age. */
  private readonly path: string;
  /** Only the holder of the store's lock writes, so the next pack replaces what a kill left under this name. */
  private readonly temporary: string;
  private readonly file = new DisposableStack();
  private readonly fd: number;
  private readonly entries: PackEntry[] = [];
  private readonly buffer = Buffer.allocUnsafe(CHUNK_BYTES / 4);
  private buffered = 0;
  private bytes = 0;
  private objectStart = 0;
  private readonly queue: Queued[] = [];
  private queuedBytes = 0;
  /** Holds the chunks that other threads are compressing. A new buffer for each would pile up as garbage. */
  private ring: Buffer | undefined;
  /** The part of the ring that is in use. Both positions only rise, and wrap when they are used. */
  private ringStart = 0;
  private ringEnd = 0;
  private isFinished = false;

  /** `claim` is called before each write, and throws if the disk has no room for it. */
  constructor(
    private readonly dir: string,
    private readonly claim: (bytes: number) => void = () => {},
  ) {
    this.path = join(dir, Bun.randomUUIDv7() + PACK_SUFFIX);
    this.temporary = join(dir, "pack.tmp");
    makePrivateFolder(dir);
    this.fd = this.file.adopt(fs.openSync(this.temporary, "w", PRIVATE_FILE), fs.closeSync);
  }

  addChunk(chunk: Uint8Array): void {
    this.enqueue({ frame: Bun.zstdCompressSync(chunk, COMPRESSION), chunkBytes: chunk.length });
  }

  /** The caller calls `drain` before the pack is finished. */
  addChunkInBackground(chunk: Uint8Array): void {
    const untilWrap = RING_BYTES - (this.ringEnd % RING_BYTES);
    const start = this.ringEnd + (chunk.length > untilWrap ? untilWrap : 0);
    const ringEnd = start + chunk.length;
    if (chunk.length < SMALLEST_IN_BACKGROUND || ringEnd - this.ringStart > RING_BYTES) {
      this.addChunk(chunk);
      return;
    }
    this.ring ??= Buffer.allocUnsafe(RING_BYTES);
    const copy = this.ring.subarray(start % RING_BYTES, (start % RING_BYTES) + chunk.length);
    copy.set(chunk);
    this.ringEnd = ringEnd;
    this.enqueue({ frame: Bun.zstdCompress(copy, COMPRESSION), chunkBytes: chunk.length, ringEnd });
  }

  /** Names the chunks that were added since the last object ended. */
  endObject(id: string): void {
    this.enqueue(id);
  }

  /** Leaves the chunks that were added since the last object ended without a name, for pruning to free. */
  dropUnfinishedObject(): void {
    this.objectStart = this.bytes;
  }

  /** Copies objects without decompressing them. */
  copy(from: Pack, entries: PackEntry[]): void {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    withFile(from.path, "r", (fd) => {
      for (const { id, offset, length } of entries) {
        for (const bytes of chunksOf(fd, buffer, offset, offset + length)) this.write(bytes);
        this.endObject(id);
      }
    });
  }

  get isBacklogged(): boolean {
    return this.queuedBytes > MOST_QUEUED_BYTES;
  }

  /** Writes what is queued: all of it, or enough to make room for more. */
  async drain(all: boolean): Promise<void> {
    while (all || this.queuedBytes > MOST_QUEUED_BYTES / 2) {
      const next = this.queue.shift();
      if (next === undefined) return;
      if (typeof next === "string") this.writeLabel(next);
      else {
        this.writeFrame(next.frame instanceof Promise ? await next.frame : next.frame);
        this.queuedBytes -= next.chunkBytes;
        this.ringStart = next.ringEnd ?? this.ringStart;
      }
    }
  }

  /** With `flush`, the pack outlasts a power cut, as it must if it replaces others. */
  finish(flush = false): Pack {
    if (this.queue.length > 0) throw new Error("A pack was finished while its objects were being compressed.");
    this.writeBuffer();
    if (flush) fs.fdatasyncSync(this.fd);
    this.file.dispose();
    const index = encodeIndex(this.entries, this.bytes);
    this.claim(index.length);
    fs.writeFileSync(indexPathOf(this.path), index, { mode: PRIVATE_FILE });
    fs.renameSync(this.temporary, this.path);
    this.isFinished = true;
    // Windows cannot flush a folder.
    if (flush && process.platform !== "win32") withFile(this.dir, "r", fs.fsyncSync);
    return new Pack(this.path);
  }

  [Symbol.dispose](): void {
    this.file.dispose();
    if (this.isFinished) return;
    for (const path of [this.temporary, indexPathOf(this.path)]) fs.rmSync(path, { force: true });
  }

  private enqueue(item: Queued): void {
    if (typeof item === "string") {
      if (this.queue.length === 0) this.writeLabel(item);
      else this.queue.push(item);
    } else if (this.queue.length === 0 && !(item.frame instanceof Promise)) this.writeFrame(item.frame);
    else {
      this.queue.push(item);
      this.queuedBytes += item.chunkBytes;
    }
  }

  private writeFrame(frame: Buffer): void {
    this.write(lengthPrefixOf(frame));
    this.write(frame);
  }

  private writeLabel(id: string): void {
    const entry = { id, offset: this.objectStart, length: this.bytes - this.objectStart };
    this.entries.push(entry);
    this.write(labelOf(entry));
    this.objectStart = this.bytes;
  }

  private write(bytes: Buffer): void {
    for (let copied = 0; copied < bytes.length; ) {
      if (this.buffered === this.buffer.length) this.writeBuffer();
      const count = bytes.copy(this.buffer, this.buffered, copied);
      this.buffered += count;
      this.bytes += count;
      copied += count;
    }
  }

  private writeBuffer(): void {
    this.claim(this.buffered);
    // Each write names its position, so one that failed partway can be made again.
    const start = this.bytes - this.buffered;
    for (let at = 0; at < this.buffered; ) at += fs.writeSync(this.fd, this.buffer, at, this.buffered - at, start + at);
    this.buffered = 0;
  }
}
