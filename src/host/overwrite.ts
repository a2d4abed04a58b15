// Writing in place, for a file that a rename cannot replace: a mount point, or a file in a read-only folder.
import * as fs from "node:fs";
import { codeOf } from "./errors.ts";

const REFUSALS = ["EBUSY", "EACCES", "EPERM", "EROFS"];

/** Tells whether writing in place may still work after this failure to create or rename a temporary file. */
export function forbidsReplacing(error: unknown): boolean {
  return process.platform !== "win32" && REFUSALS.includes(codeOf(error) ?? "");
}

function writeAt(fd: number, content: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; ) at += fs.writeSync(fd, content, at, end - at, at);
}

/** The file grows first, so that a full disk leaves the old content whole. `finish` may set the mode and the times. */
export function overwrite(path: string | Buffer, content: Uint8Array, finish?: (fd: number) => void): void {
  using file = new DisposableStack();
  const flags = fs.constants.O_WRONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
  const fd = file.adopt(fs.openSync(path, flags), fs.closeSync);
  const { size } = fs.fstatSync(fd);
  try {
    writeAt(fd, content, size, content.length);
  } catch (error) {
    fs.ftruncateSync(fd, size);
    throw error;
  }
  writeAt(fd, content, 0, Math.min(size, content.length));
  fs.ftruncateSync(fd, content.length);
  finish?.(fd);
}

/** Only a file's owner may set its mode or its times. Anyone else who may write to it leaves them as they are. */
export function ifOwner(fd: number, change: () => void): void {
  if ([0, fs.fstatSync(fd).uid].includes(process.geteuid?.() ?? 0)) change();
}
