// A path can be made read-only only if it exists, so an empty folder stands in for a missing `.codex` while commands
// run. Removing it would lift the protection in every sandbox that uses it. Each user therefore holds a shared lock on
// it, and the last one out removes it, whichever process that is.
import * as fs from "node:fs";
import { codeOf } from "../host/errors.ts";
import { tryLockDescriptor } from "../host/lock.ts";
import { entryAt } from "./access-map.ts";

const STICKY = 0o1000;
const ATTEMPTS = 200;

/** The mark is the sticky bit on a folder that only its owner can write to, where the bit has no other use. */
function isMarked(entry: fs.Stats | undefined): boolean {
  return entry?.isDirectory() === true && (entry.mode & (STICKY | 0o022)) === STICKY;
}

/** Whether the folder exists only because a sandboxed command is running. */
export function isPlaceholder(path: string): boolean {
  try {
    return isMarked(entryAt(path)) && fs.readdirSync(path).every((name) => isPlaceholder(`${path}/${name}`));
  } catch {
    return false;
  }
}

export function needsPlaceholder(path: string): boolean {
  const entry = entryAt(path);
  return !entry || isMarked(entry);
}

function openFolder(path: string): number {
  return fs.openSync(path, fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW);
}

function isAt(fd: number, path: string): boolean {
  return fs.fstatSync(fd).ino === entryAt(path)?.ino;
}

function release(fd: number, path: string): void {
  try {
    const entry = fs.fstatSync(fd);
    if (!isMarked(entry) || !tryLockDescriptor(fd, "exclusive") || !isAt(fd, path)) return;
    // Someone outside the sandbox may have put it to use, as `git init` does.
    if (fs.readdirSync(path).length > 0) fs.fchmodSync(fd, entry.mode & ~STICKY);
    else fs.rmdirSync(path);
  } catch {
    // The placeholder is another user's, and their next command removes it.
  } finally {
    fs.closeSync(fd);
  }
}

/** Keeps a folder at `path` for as long as `owner` lives. Returns false if none can be made there. */
export function holdPlaceholder(path: string, owner: DisposableStack): boolean {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    try {
      if (!entryAt(path)) fs.mkdirSync(path, STICKY | 0o755);
      const fd = openFolder(path);
      if (tryLockDescriptor(fd, "shared") && isAt(fd, path)) {
        owner.defer(() => release(fd, path));
        return true;
      }
      fs.closeSync(fd);
    } catch (error) {
      if (codeOf(error) !== "EEXIST" && codeOf(error) !== "ENOENT") return false;
    }
    // Another process is making or removing it at this very moment.
    Bun.sleepSync(1);
  }
  return false;
}

/** Removes those of `paths` that are placeholders which nobody holds. */
export function sweepPlaceholders(paths: string[]): void {
  for (const path of paths.toSorted().reverse()) if (isMarked(entryAt(path))) release(openFolder(path), path);
}
