// The Linux calls that Bun has no API for. The library is opened at first use. musl answers to glibc's name for it.
import { dlopen } from "bun:ffi";
import { closeSync, constants, openSync, readlinkSync, writeSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import { lazy } from "../host/lazy.ts";

export const O_CLOEXEC = 0x80000;
export const O_PATH = 0x200000;
const MFD_CLOEXEC = 1;
const F_SETFL = 4;

export const libc = lazy(
  () =>
    dlopen("libc.so.6", {
      pipe2: { args: ["ptr", "i32"], returns: "i32" },
      fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
      // Older C libraries do not wrap statx.
      syscall: { args: ["i32", "i32", "ptr", "i32", "u32", "ptr"], returns: "i32" },
      memfd_create: { args: ["ptr", "u32"], returns: "i32" },
    }).symbols,
);

function cString(text: string): Buffer {
  return Buffer.from(`${text}\0`);
}

function outOfFiles(): UserError {
  return new UserError("Cannot start a command: too many files are open. Raise the limit with `ulimit -n`.");
}

/** A real pipe. Bun's "pipe" is a socket, on which a command's `> /dev/stderr` fails. */
export function openPipe(): { reader: number; writer: number } {
  const ends = new Int32Array(2);
  if (libc().pipe2(ends, O_CLOEXEC) < 0) throw outOfFiles();
  const [reader = -1, writer = -1] = ends;
  return { reader, writer };
}

/** A blocking write to a program that does not read would stop all of codEx. */
export function setNonBlocking(fd: number): void {
  libc().fcntl(fd, F_SETFL, constants.O_NONBLOCK);
}

/** Reads a pipe until its last writer has gone, then closes it. */
export async function* drainPipe(reader: number): AsyncGenerator<Uint8Array> {
  try {
    yield* Bun.file(reader).stream();
  } finally {
    closeSync(reader);
  }
}

/** A handle on the very entry at a real path, which stays true if a running command then swaps it for a link. */
export function openEntry(owner: DisposableStack, path: string): number {
  const fd = owner.adopt(openSync(path, O_PATH | constants.O_NOFOLLOW), closeSync);
  if (readlinkSync(`/proc/self/fd/${fd}`) === path) return fd;
  throw new UserError(`${path} moved while the sandbox was starting. Try again.`);
}

/** A file that has no name, so that no other command can read or change it. It is closed with `owner`. */
export function memoryFile(owner: DisposableStack, content: string | Uint8Array = ""): number {
  const fd = libc().memfd_create(cString("codex"), MFD_CLOEXEC);
  if (fd < 0) throw outOfFiles();
  owner.adopt(fd, closeSync);
  const bytes = Buffer.from(content);
  writeSync(fd, bytes, 0, bytes.length, 0);
  return fd;
}
