// Locks between processes. They are the system's own, as Codex's are, so the two programs respect each other's, and the
// kernel frees them however the holder ends.
import { dlopen } from "bun:ffi";
import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makePrivateFolder, PRIVATE_FILE } from "./files.ts";
import { lazy } from "./lazy.ts";
import { tryLockFile } from "./windows/lock.ts";

export type LockKind = "shared" | "exclusive";

const OPERATIONS = { shared: 1, exclusive: 2 };
const DO_NOT_BLOCK = 4;
const POLL_MS = 10;

const libc = lazy(() => dlopen("libc.so.6", { flock: { args: ["i32", "i32"], returns: "i32" } }).symbols);

/** Locks an open file or folder until it is closed. Returns false if someone else holds the lock. */
export function tryLockDescriptor(fd: number, kind: LockKind): boolean {
  return libc().flock(fd, OPERATIONS[kind] | DO_NOT_BLOCK) === 0;
}

/** Takes the lock that the file at `path` stands for, or returns undefined when someone else holds it. */
export function tryLock(path: string, kind: LockKind = "exclusive"): Disposable | undefined {
  makePrivateFolder(dirname(path));
  using lock = new DisposableStack();
  const fd = lock.adopt(openSync(path, "a", PRIVATE_FILE), closeSync);
  const isLocked =
    process.platform === "win32" ? tryLockFile(lock, path, kind === "exclusive") : tryLockDescriptor(fd, kind);
  return isLocked ? lock.move() : undefined;
}

export async function waitForLock(path: string, kind: LockKind, signal?: AbortSignal): Promise<Disposable> {
  for (;;) {
    const lock = tryLock(path, kind);
    if (lock) return lock;
    await sleep(POLL_MS, undefined, { signal });
  }
}
