// Writes the store's files, and reads and hashes files in pieces of bounded size.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { makePrivateFolder, PRIVATE_FILE } from "../../host/files.ts";

/** Larger content is streamed. */
export const CHUNK_BYTES = 2 ** 20;

export interface Content {
  id: string;
  size: number;
}

export function withFile<T>(path: string | Buffer, flags: string | number, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags, PRIVATE_FILE);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** The file appears whole or not at all. Only the holder of the store's lock writes, so one temporary name is enough. */
export function writeStoreFile(path: string, content: string | Uint8Array, flush = false): void {
  if (!fs.existsSync(dirname(path))) makePrivateFolder(dirname(path));
  try {
    fs.writeFileSync(`${path}.tmp`, content, { mode: PRIVATE_FILE, flush });
    fs.renameSync(`${path}.tmp`, path);
  } catch (error) {
    fs.rmSync(`${path}.tmp`, { force: true });
    throw error;
  }
}

/** Returns fewer bytes where the file ends. */
export function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, fs.readSync(fd, buffer, 0, length, position));
}

/** Each chunk is overwritten by the next. */
export function* chunksOf(
  fd: number,
  buffer: Buffer = Buffer.allocUnsafe(Math.min(fs.fstatSync(fd).size + 1, CHUNK_BYTES)),
  start = 0,
  end = Infinity,
): Generator<Buffer> {
  for (let position = start; position < end; ) {
    const length = fs.readSync(fd, buffer, 0, Math.min(buffer.length, end - position), position);
    if (length === 0) return;
    yield buffer.subarray(0, length);
    position += length;
  }
}

export class ContentHasher {
  private readonly hasher = new Bun.CryptoHasher("sha256");
  private size = 0;

  add(chunk: Uint8Array): void {
    this.hasher.update(chunk);
    this.size += chunk.length;
  }

  finish(): Content {
    return { id: this.hasher.digest("hex"), size: this.size };
  }
}

export function hashChunks(chunks: Iterable<Buffer>, onChunk?: (chunk: Buffer) => void): Content {
  const hasher = new ContentHasher();
  for (const chunk of chunks) {
    hasher.add(chunk);
    onChunk?.(chunk);
  }
  return hasher.finish();
}

export function hashFile(fd: number): Content {
  return hashChunks(chunksOf(fd));
}

export function* chunksOfFile(path: string): Generator<Buffer> {
  const fd = fs.openSync(path, "r");
  try {
    yield* chunksOf(fd);
  } finally {
    fs.closeSync(fd);
  }
}
