// Reading the files that people write. Each reads the same however an editor saved it, and one that is not UTF-8, never
// ends, or is past a limit is refused by name. docs/limits.md lists the limits.
import * as fs from "node:fs";
import { isMissing, messageOf, UserError } from "./errors.ts";

export const MAX_DOCUMENT_MB = 8;
const MAX_NESTING = 100;
const CHUNK_BYTES = 2 ** 16;

export interface Allowance {
  maxMb?: number;
  /** Only a file that the user chooses may be a pipe, as in `<(program)`. A repository's pipe could block for ever. */
  mayBePipe?: boolean;
}

export const withUnixLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

const notText = (source: string) => new UserError(`${source} is not UTF-8 text. Save it as UTF-8.`);

/** Drops any byte order mark. */
export function decodeUtf8(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw notText(source);
  }
}

/** Reads at most `maxBytes` from the start of a file. Returns undefined if there is no such file. */
export function readStart(
  path: string,
  maxBytes: number,
  { mayBePipe = false, followsLink = true } = {},
): Buffer | undefined {
  let fd: number | undefined;
  try {
    // Most optional files are absent, and asking first is far cheaper than an exception.
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile() && !mayBePipe) throw new Error("it is not a regular file.");
    const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
    fd = fs.openSync(path, mayBePipe ? "r" : O_RDONLY | O_NONBLOCK | (followsLink ? 0 : O_NOFOLLOW));
    const chunks: Buffer[] = [];
    for (let room = maxBytes; room > 0; ) {
      const chunk = Buffer.allocUnsafe(Math.min(room, CHUNK_BYTES));
      const length = fs.readSync(fd, chunk);
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
      room -= length;
    }
    return Buffer.concat(chunks);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

export const tooLarge = (path: string, maxMb: number = MAX_DOCUMENT_MB): UserError =>
  new UserError(`${path} is larger than ${maxMb} MB, which is the limit.`);

/** A file's bytes as they are, for an edit that must keep them. */
export function readDocumentBytes(path: string, allowance: Allowance = {}): Buffer | undefined {
  const { maxMb = MAX_DOCUMENT_MB, mayBePipe } = allowance;
  const maxBytes = maxMb * 2 ** 20;
  const bytes = readStart(path, maxBytes + 1, { mayBePipe });
  if (bytes && bytes.length > maxBytes) throw tooLarge(path, maxMb);
  return bytes;
}

export function readDocumentIfPresent(path: string, allowance?: Allowance): string | undefined {
  const bytes = readDocumentBytes(path, allowance);
  if (bytes?.includes(0)) throw notText(path);
  return bytes && withUnixLineEnds(decodeUtf8(bytes, path));
}

export function readDocument(path: string, allowance?: Allowance): string {
  const text = readDocumentIfPresent(path, allowance);
  if (text === undefined) throw new UserError(`Cannot read ${path}: there is no such file.`);
  return text;
}

export const tooDeep = (source: string): UserError =>
  new UserError(`${source} is nested more than ${MAX_NESTING} levels deep, which is the limit.`);

/** A value that passes this check can be walked by recursion. */
export function checkNesting<T>(value: T, source: string, depth = 1): T {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_NESTING) throw tooDeep(source);
  for (const inner of Object.values(value)) checkNesting(inner, source, depth + 1);
  return value;
}
