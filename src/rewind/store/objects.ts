// Stores each distinct content once, in a file named by its SHA-256. An object appears whole or not at all, and is
// checked against its name whenever it is read.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { isMissing, UserError } from "../../host/errors.ts";
import { isFolder, listFolder, makePrivateFolder, PRIVATE_FILE } from "../../host/files.ts";
import { DiskSpace, isOutOfSpace } from "./disk-space.ts";

export const OBJECT_ID = /^[0-9a-f]{64}$/;
/** Larger content is streamed. */
export const CHUNK_BYTES = 2 ** 20;
const BLOCK_BYTES = 4096;

export class DamagedStore extends UserError {}

export function diskSize(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

/** Hashes an open file, and hands each chunk to `onChunk`. */
export function hashFile(fd: number, onChunk?: (chunk: Buffer) => void): { id: string; size: number } {
  const hasher = new Bun.CryptoHasher("sha256");
  const buffer = Buffer.allocUnsafe(Math.min(fs.fstatSync(fd).size + 1, CHUNK_BYTES));
  for (let size = 0; ; ) {
    const chunk = buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, size));
    if (chunk.length === 0) return { id: hasher.digest("hex"), size };
    hasher.update(chunk);
    onChunk?.(chunk);
    size += chunk.length;
  }
}

export function withFile<T>(path: string | Buffer, flags: string | number, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags, PRIVATE_FILE);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Only the holder of the store's lock writes, so temporary names need not be unique. */
export class Objects {
  /** The disk space taken by what this instance has added. */
  added = 0;
  private readonly folders = new Set<string>();
  private readonly underway = new Set<string>();
  private readonly written: string[] = [];
  private readonly newIds = new Set<string>();
  readonly space: DiskSpace;

  constructor(readonly dir: string) {
    this.space = new DiskSpace(dirname(dir));
  }

  /** If `work` runs out of disk space, the objects that it wrote are removed. */
  async discardingIfFull<T>(work: () => Promise<T>): Promise<T> {
    const start = this.written.length;
    const added = this.added;
    try {
      return await work();
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
      for (const path of this.written.splice(start)) {
        fs.rmSync(path, { force: true });
        fs.rmSync(`${path}.tmp`, { force: true });
        this.newIds.delete(path.slice(this.dir.length).replaceAll("/", ""));
      }
      this.removeEmptyFolders();
      this.underway.clear();
      this.added = added;
      throw error;
    }
  }

  removeEmptyFolders(): void {
    const folders = listFolder(this.dir).map((prefix) => `${this.dir}/${prefix}`);
    for (const folder of folders) if (isFolder(folder) && listFolder(folder).length === 0) fs.rmdirSync(folder);
    this.folders.clear();
  }

  pathOf(id: string): string {
    return `${this.dir}/${id.slice(0, 2)}/${id.slice(2)}`;
  }

  has(id: string): boolean {
    return fs.existsSync(this.pathOf(id));
  }

  /** Whether this instance added the object, which means that the store did not hold it before. */
  isNew(id: string): boolean {
    return this.newIds.has(id);
  }

  put(content: string | Uint8Array): string {
    const id = Bun.SHA256.hash(content, "hex");
    const path = this.reserve(id, Buffer.byteLength(content));
    if (path) {
      fs.writeFileSync(`${path}.tmp`, content, { mode: PRIVATE_FILE });
      fs.renameSync(`${path}.tmp`, path);
    }
    return id;
  }

  /** Leaves the writing to the runtime's other threads, so that this one can hash the next file meanwhile. */
  async putInBackground(content: Uint8Array): Promise<string> {
    const id = Bun.SHA256.hash(content, "hex");
    const path = !this.underway.has(id) && this.reserve(id, content.length);
    if (path) {
      this.underway.add(id);
      await fs.promises.writeFile(`${path}.tmp`, content, { mode: PRIVATE_FILE });
      await fs.promises.rename(`${path}.tmp`, path);
      this.underway.delete(id);
    }
    return id;
  }

  /** Stores what it reads, so the object is true to its name even if the file changes meanwhile. */
  putStreaming(source: number): { id: string; size: number } {
    const expectedBytes = diskSize(fs.fstatSync(source).size);
    // Content that is already stored needs no room.
    const hashed = this.space.fits(expectedBytes) ? undefined : hashFile(source);
    if (hashed && this.hasWhole(hashed.id, hashed.size)) return hashed;
    this.space.require(expectedBytes);
    const temporary = `${this.dir}/stream.tmp`;
    makePrivateFolder(this.dir);
    try {
      const { id, size } = withFile(temporary, "w", (fd) => hashFile(source, (chunk) => fs.writeFileSync(fd, chunk)));
      const path = this.reserve(id, size, true);
      if (path) fs.renameSync(temporary, path);
      return { id, size };
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }

  read(id: string): Buffer {
    const content = this.open(id, (fd) => fs.readFileSync(fd));
    if (Bun.SHA256.hash(content, "hex") !== id) throw this.damaged(id, "has been altered");
    return content;
  }

  /** Throws unless the object is whole. With `destination`, copies it there as well. */
  check(id: string, destination?: number): void {
    const copy = destination === undefined ? undefined : (chunk: Buffer) => fs.writeFileSync(destination, chunk);
    if (this.open(id, (fd) => hashFile(fd, copy).id) !== id) throw this.damaged(id, "has been altered");
  }

  damaged(id: string, how: string): DamagedStore {
    return new DamagedStore(`The snapshot store is damaged: ${this.pathOf(id)} ${how}. Run \`codex rewind verify\`.`);
  }

  private open<T>(id: string, use: (fd: number) => T): T {
    try {
      return withFile(this.pathOf(id), "r", use);
    } catch (error) {
      throw isMissing(error) ? this.damaged(id, "is missing") : error;
    }
  }

  /** An object that a power cut left short counts as absent, and is written again. */
  private hasWhole(id: string, size: number): boolean {
    return fs.statSync(this.pathOf(id), { throwIfNoEntry: false })?.size === size;
  }

  /** Where to write the object, unless it is there. `isWritten` says that a temporary file already holds it. */
  private reserve(id: string, size: number, isWritten = false): string | undefined {
    if (this.hasWhole(id, size)) return undefined;
    if (!isWritten) this.space.require(diskSize(size));
    this.space.count(diskSize(size));
    const path = this.pathOf(id);
    if (!this.folders.has(id.slice(0, 2))) makePrivateFolder(dirname(path));
    this.folders.add(id.slice(0, 2));
    this.added += diskSize(size);
    this.written.push(path);
    this.newIds.add(id);
    return path;
  }
}
