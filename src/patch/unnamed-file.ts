// On Linux a file can be written before it has a name, so that a kill meanwhile leaves nothing behind.
import { dlopen } from "bun:ffi";
import { closeSync, constants, openSync } from "node:fs";
import { lazy } from "../host/lazy.ts";

const O_TMPFILE = 0o20000000 | constants.O_DIRECTORY;
const AT_FDCWD = -100;
const AT_SYMLINK_FOLLOW = 0x400;

const libc = lazy(
  () => dlopen("libc.so.6", { linkat: { args: ["i32", "ptr", "i32", "ptr", "i32"], returns: "i32" } }).symbols,
);

/** Returns undefined where the system or the file system has no unnamed files. The file is closed with `owner`. */
export function openUnnamed(owner: DisposableStack, folder: string, mode: number): number | undefined {
  if (process.platform !== "linux") return undefined;
  try {
    return owner.adopt(openSync(folder, O_TMPFILE | constants.O_WRONLY, mode), closeSync);
  } catch {
    return undefined;
  }
}

/** Returns false if the file could not be given the name. */
export function nameFile(fd: number, path: string): boolean {
  const source = Buffer.from(`/proc/self/fd/${fd}\0`);
  return libc().linkat(AT_FDCWD, source, AT_FDCWD, Buffer.from(`${path}\0`), AT_SYMLINK_FOLLOW) === 0;
}
