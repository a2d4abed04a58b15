// One writer per thread, among copies of codEx and Codex alike. A lock's file goes with it, so both programs open and
// remove such files only under a lock on the folder. Otherwise one could lock a file that another has just removed.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ThreadOpenElsewhere } from "../host/errors.ts";
import { tryLock } from "../host/lock.ts";

/** The folder is locked for a few system calls, unless the holder has been suspended. */
const FOLDER_WAIT_MS = 1000;

function lockFolder(folder: string): Disposable | undefined {
  for (const deadline = Date.now() + FOLDER_WAIT_MS; Date.now() < deadline; Bun.sleepSync(1)) {
    const folderLock = tryLock(join(folder, ".coordination.lock"));
    if (folderLock) return folderLock;
  }
  return undefined;
}

function release(lock: Disposable, folder: string, path: string): void {
  try {
    using folderLock = lockFolder(folder);
    // Windows cannot remove a file that is held.
    lock[Symbol.dispose]();
    if (folderLock) rmSync(path);
  } catch {
    // An empty file that stays behind stops nobody.
    lock[Symbol.dispose]();
  }
}

export function lockThread(codexHome: string, threadId: string): Disposable {
  const folder = join(codexHome, "thread-writer-locks");
  const path = join(folder, `${threadId}.lock`);
  using _ = lockFolder(folder);
  const lock = tryLock(path);
  if (!lock)
    throw new ThreadOpenElsewhere(`Thread ${threadId} is open in another process. Close it there, or fork it.`);
  const held = new DisposableStack();
  held.defer(() => release(lock, folder, path));
  return held;
}
