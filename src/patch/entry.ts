// What stands at a path, as plain data that can be compared and written back.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { getSystemErrorMap } from "node:util";
import { codeOf, UserError } from "../host/errors.ts";
import type { HeldFolders } from "./folders.ts";
import { type Metadata, readMetadata, writeMetadata } from "./metadata.ts";
import { nameFile, openUnnamed } from "./unnamed-file.ts";

export const MAX_FILE_MIB = 64;

export interface FileEntry {
  type: "file";
  bytes: Buffer;
  /** A new file has no metadata, and gets the defaults. */
  metadata?: Metadata;
}

export type PathState = FileEntry | { type: "link"; target: string };

function checkPatchable(stats: fs.Stats): void {
  if (stats.isDirectory()) throw new UserError("it is a folder, and a patch changes only files.");
  if (!stats.isFile()) throw new UserError("it is a pipe, socket or device, and a patch changes only regular files.");
  if (stats.size > MAX_FILE_MIB * 2 ** 20) {
    throw new UserError(`it is over the ${MAX_FILE_MIB} MiB that a patch can handle. Use a command instead.`);
  }
}

export function readEntry(folders: HeldFolders, realPath: string): PathState | undefined {
  try {
    const path = folders.reach(realPath);
    const named = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!named) return undefined;
    if (named.isSymbolicLink()) return { type: "link", target: fs.readlinkSync(path) };
    // The type is checked before opening, which a device may act on, and after, in case the file was swapped.
    checkPatchable(named);
    const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      const opened = fs.fstatSync(fd);
      checkPatchable(opened);
      return { type: "file", bytes: fs.readFileSync(fd), metadata: readMetadata(path, fd, opened) };
    } finally {
      fs.closeSync(fd);
    }
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

const creationMode = ({ metadata }: FileEntry): number => (metadata ? 0o600 : 0o666);

function writeContent(path: string, fd: number, { bytes, metadata }: FileEntry): void {
  fs.writeFileSync(fd, bytes);
  if (metadata) writeMetadata(path, fd, metadata);
}

/** Fails if anything stands at `path` already. */
export function createEntry(path: string, entry: PathState): void {
  if (entry.type === "link") {
    fs.symlinkSync(entry.target, path);
    return;
  }
  const fd = fs.openSync(path, "wx", creationMode(entry));
  try {
    writeContent(path, fd, entry);
  } finally {
    fs.closeSync(fd);
  }
}

/** Writes the entry now, where possible without a name, and returns the quick step that makes it appear at `path`. */
export function prepareEntry(owner: DisposableStack, path: string, entry: PathState): () => void {
  const fd = entry.type === "file" ? openUnnamed(owner, dirname(path), creationMode(entry)) : undefined;
  if (entry.type === "link" || fd === undefined) {
    createEntry(path, entry);
    return () => {};
  }
  writeContent(path, fd, entry);
  return () => {
    if (!nameFile(fd, path)) createEntry(path, entry);
  };
}

/** Runs `action`, and words its failure in terms of `path`: the system's own message would name a held folder. */
export function atPath<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) throw new UserError(`Cannot patch ${path}: ${error.message}`);
    const code = codeOf(error);
    if (!code) throw error;
    const meaning = [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1];
    throw new UserError(`Cannot patch ${path}: ${meaning ?? "the system refused"} (${code}).`);
  }
}
