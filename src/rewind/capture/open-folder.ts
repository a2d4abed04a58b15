// A fast check, on Linux, that a file is unchanged. With `statx` relative to an open folder, the kernel looks up one
// name rather than a whole path, and nothing is allocated. A file that fails the check gets a full `lstat`.
import { ptr } from "bun:ffi";
import { closeSync, constants, openSync } from "node:fs";
import { libc } from "../../sandbox/libc.ts";
import { matchesStamp } from "./stat-cache.ts";

export const HAS_STATX: boolean = process.platform === "linux" && process.arch === "x64";
const STATX = 332;
const AT_SYMLINK_NOFOLLOW = 0x100;
const BASIC_STATS = 0x7ff;
/** Where `struct statx` keeps each field, in 32-bit words. */
const MODE = 7;
const INODE = 8;
const SIZE = 10;
const CTIME = 24;
const MTIME = 28;
const LONGEST_NAME = 1023;

const statx = new Uint32Array(new ArrayBuffer(256));
const nameBytes = Buffer.from(new ArrayBuffer(LONGEST_NAME + 1));
const statxPointer = ptr(statx);
const namePointer = ptr(nameBytes);

const word = (at: number): number => statx[at] ?? 0;
const long = (at: number): number => word(at) + word(at + 1) * 2 ** 32;
const milliseconds = (at: number): number => long(at) * 1000 + word(at + 2) / 1e6;

export class OpenFolder implements Disposable {
  private readonly fd: number | undefined;

  constructor(path: string | Buffer) {
    if (HAS_STATX) this.fd = openSync(path, constants.O_DIRECTORY);
  }

  /** Whether the entry is a plain file that still matches its stamp. */
  isUnchanged(name: string, stamps: Float64Array, index: number): boolean {
    if (this.fd === undefined || name.length > LONGEST_NAME) return false;
    for (let at = 0; at < name.length; at++) nameBytes[at] = name.charCodeAt(at);
    nameBytes[name.length] = 0;
    if (libc().syscall(STATX, this.fd, namePointer, AT_SYMLINK_NOFOLLOW, BASIC_STATS, statxPointer) !== 0) return false;
    const stats = { size: long(SIZE), mtimeMs: milliseconds(MTIME), ctimeMs: milliseconds(CTIME), ino: long(INODE) };
    const isFile = (word(MODE) & constants.S_IFMT) === constants.S_IFREG;
    return isFile && matchesStamp(stamps, index, stats);
  }

  [Symbol.dispose](): void {
    if (this.fd !== undefined) closeSync(this.fd);
  }
}
