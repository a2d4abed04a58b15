// What a file has beside its content, carried over to the file that replaces it.

import { dlopen } from "bun:ffi";
import { fchmodSync, fchownSync, type Stats } from "node:fs";
import { lazy } from "../host/lazy.ts";
import { readWindowsMetadata, type WindowsMetadata, writeWindowsMetadata } from "./windows/metadata.ts";

export type Metadata = LinuxMetadata | WindowsMetadata;

interface LinuxMetadata {
  mode: number;
  uid: number;
  gid: number;
  /** Extended attributes, which hold access control lists and security labels. Names end with NUL, as C wants. */
  attributes: { name: Buffer; value: Buffer }[];
}

const libc = lazy(
  () =>
    dlopen("libc.so.6", {
      flistxattr: { args: ["i32", "ptr", "usize"], returns: "i32" },
      fgetxattr: { args: ["i32", "ptr", "ptr", "usize"], returns: "i32" },
      fsetxattr: { args: ["i32", "ptr", "ptr", "usize", "i32"], returns: "i32" },
    }).symbols,
);

/** Linux's limit for a list of names and for one value. */
const MAX_ATTRIBUTE_BYTES = 65536;

/** `fd` is the file at `path`. */
export function readMetadata(path: string, fd: number, { mode, uid, gid }: Stats): Metadata {
  if (process.platform === "win32") return readWindowsMetadata(path);
  const { flistxattr, fgetxattr } = libc();
  const scratch = Buffer.allocUnsafe(MAX_ATTRIBUTE_BYTES);
  const filled = (length: number) => Buffer.from(scratch.subarray(0, Math.max(length, 0)));
  const names = filled(flistxattr(fd, scratch, scratch.length)).toString("latin1");
  const attributes = (names.match(/[^\0]+\0/g) ?? []).map((text) => {
    const name = Buffer.from(text, "latin1");
    return { name, value: filled(fgetxattr(fd, name, scratch, scratch.length)) };
  });
  return { mode: mode & 0o7777, uid, gid, attributes };
}

function tryChown(fd: number, uid: number, gid: number): boolean {
  try {
    fchownSync(fd, uid, gid);
    return true;
  } catch {
    return false;
  }
}

export function writeMetadata(path: string, fd: number, metadata: Metadata): void {
  if ("permissions" in metadata) writeWindowsMetadata(path, metadata);
  else writeLinuxMetadata(fd, metadata);
}

function writeLinuxMetadata(fd: number, { mode, uid, gid, attributes }: LinuxMetadata): void {
  // Only root can give a file away. Anyone else keeps the group, and must not come to own a set-id program.
  const keptOwner = tryChown(fd, uid, gid);
  if (!keptOwner) tryChown(fd, -1, gid);
  for (const { name, value } of attributes) libc().fsetxattr(fd, name, value, value.length, 0);
  fchmodSync(fd, keptOwner ? mode : mode & 0o777);
}
