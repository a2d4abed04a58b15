// A path can be made read-only only if it exists, so an empty folder stands in for a missing `.codex` while commands
// run. Removing it would lift the protection in every sandbox that uses it. Each user therefore holds a shared lock on
// it, and the last one out removes it, whichever process that is.
//
// In a subfolder of a repository, an empty `.git` would pass for a repository of its own, and tools would stop looking
// for the real one. A link that leads nowhere stands in there, which they take for no entry at all. It does not serve
// outside a repository, where it would be in the way of the person's `git init`.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../host/errors.ts";
import { tryLockDescriptor } from "../host/lock.ts";
import { ancestors } from "../host/paths.ts";
import { entryAt } from "./access-map.ts";

const STICKY = 0o1000;
const ATTEMPTS = 200;
const NOWHERE = "/proc/reserved-while-a-codex-command-runs";

/** The mark is the sticky bit on a folder that only its owner can write to, where the bit has no other use. */
function isMarked(entry: fs.Stats | undefined): boolean {
  return entry?.isDirectory() === true && (entry.mode & (STICKY | 0o022)) === STICKY;
}

function isMarkedLink(path: string): boolean {
  return entryAt(path)?.isSymbolicLink() === true && fs.readlinkSync(path) === NOWHERE;
}

/** Whether the entry exists only because a sandboxed command is running. */
export function isPlaceholder(path: string): boolean {
  try {
    if (isMarkedLink(path)) return true;
    return isMarked(entryAt(path)) && fs.readdirSync(path).every((name) => isPlaceholder(`${path}/${name}`));
  } catch {
    return false;
  }
}

/** Whether `root` lies inside a repository, and has no `.git` of its own. */
export function needsLinkPlaceholder(root: string): boolean {
  const [own = "", ...above] = ancestors(root).map((folder) => join(folder, ".git"));
  return (!entryAt(own) || isMarkedLink(own)) && above.some((path) => entryAt(path) && !isPlaceholder(path));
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

/** A link cannot be locked, so its users lock the folder that holds it, which is open at `fd`. */
function releaseLink(fd: number, path: string): void {
  try {
    if (tryLockDescriptor(fd, "exclusive") && isMarkedLink(path)) fs.unlinkSync(path);
  } catch {
    // The placeholder is another user's, and their next command removes it.
  } finally {
    fs.closeSync(fd);
  }
}

/** Keeps a link at `path` for as long as `owner` lives. If none can be made, the path stays missing. */
export function holdLinkPlaceholder(path: string, owner: DisposableStack): void {
  try {
    const fd = owner.adopt(openFolder(dirname(path)), (fd) => releaseLink(fd, path));
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      if (tryLockDescriptor(fd, "shared")) {
        fs.symlinkSync(NOWHERE, path);
        return;
      }
      Bun.sleepSync(1);
    }
  } catch (error) {
    // Another command has made the link, or the folder cannot be written.
    if (!codeOf(error)) throw error;
  }
}

/** Removes those of `paths` that are placeholders which nobody holds. */
export function sweepPlaceholders(paths: string[]): void {
  for (const path of paths.toSorted().reverse()) {
    if (isMarked(entryAt(path))) release(openFolder(path), path);
    else if (isMarkedLink(path)) releaseLink(openFolder(dirname(path)), path);
  }
}
