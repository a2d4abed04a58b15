// Reading and writing codEx's own files. A write is all or nothing, and private to the user unless the file was not.
import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import { checkNesting } from "./documents.ts";
import { isMissing, messageOf, UserError } from "./errors.ts";
import { forbidsReplacing, ifOwner, overwrite } from "./overwrite.ts";
import { resolveLinks } from "./paths.ts";
import { sweepTemporaryFiles, temporaryPathFor } from "./temporary-files.ts";

export const PRIVATE_FILE = 0o600;

/** Decodes UTF-8, and drops any byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function readTextIfPresent(path: string): string | undefined {
  try {
    // Most optional files are absent, and asking first is far cheaper than an exception.
    return fs.statSync(path, { throwIfNoEntry: false }) && decodeText(fs.readFileSync(path));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

export function readText(path: string): string {
  const text = readTextIfPresent(path);
  if (text === undefined) throw new UserError(`Cannot read ${path}: there is no such file.`);
  return text;
}

export function parseJson(text: string, source: string, reviver?: Parameters<JSON["parse"]>[1]): unknown {
  try {
    return checkNesting(JSON.parse(text, reviver), source);
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`${source} is not valid JSON: ${messageOf(error)}`);
  }
}

/** The names in a folder, sorted. A missing folder has none. */
export function listFolder(path: string): string[] {
  return isFolder(path) ? fs.readdirSync(path).sort() : [];
}

export function isFolder(path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path).isDirectory();
}

export function makePrivateFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** This touches nothing else in the folder, so it also serves for a file of the user's. */
export function replaceFile(target: string, content: string | Uint8Array, mode?: number): void {
  const temporary = temporaryPathFor(target);
  try {
    fs.writeFileSync(temporary, content, { mode: PRIVATE_FILE, flag: "wx", flush: true });
    fs.chmodSync(temporary, mode ?? fs.statSync(target, { throwIfNoEntry: false })?.mode ?? PRIVATE_FILE);
    fs.renameSync(temporary, target);
  } catch (error) {
    if (fs.existsSync(temporary)) fs.rmSync(temporary);
    if (!forbidsReplacing(error) || !fs.existsSync(target)) throw error;
    overwrite(target, Buffer.from(content), (fd) => {
      if (mode !== undefined) ifOwner(fd, () => fs.fchmodSync(fd, mode));
      fs.fsyncSync(fd);
    });
  }
}

/**
 * Replaces a file's content in one step, or else in place if it is a mount point or its folder is read-only. A linked
 * file stays linked, and keeps its mode unless one is given.
 */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  const target = resolveLinks(path);
  try {
    makePrivateFolder(dirname(target));
    sweepTemporaryFiles(dirname(target), basename(target));
    replaceFile(target, content, mode);
  } catch (error) {
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}

export function endsMidLine(fd: number): boolean {
  const { size } = fs.fstatSync(fd);
  const last = Buffer.alloc(1);
  return size > 0 && fs.readSync(fd, last, 0, 1, size - 1) === 1 && last.toString() !== "\n";
}
