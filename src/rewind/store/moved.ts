// A store is named after its folder's path. When the folder has been renamed, the store is renamed to match.
import * as fs from "node:fs";
import { join } from "node:path";
import { listFolder, PRIVATE_FILE, readTextIfPresent, writeAtomically } from "../../host/files.ts";
import { tryLock } from "../../host/lock.ts";
import { loadStatCache } from "../capture/stat-cache.ts";
import { storesBeside, type Workspace } from "../workspace.ts";
import { readStoreInfo, Store } from "./store.ts";

const IDENTITY_FILE = "folder";

/** An inode alone will not do, since a new folder may be given that of a deleted one. */
function identityOf(folder: string): string | undefined {
  const stats = fs.statSync(folder, { throwIfNoEntry: false, bigint: true });
  return stats?.birthtimeNs ? `${stats.ino} ${stats.birthtimeNs}` : undefined;
}

export function recordIdentity(store: Store, { root }: Workspace): void {
  const identity = identityOf(root);
  if (identity && identity !== readTextIfPresent(store.path(IDENTITY_FILE)))
    store.write(store.path(IDENTITY_FILE), identity);
}

function isInUse(dir: string): boolean {
  return ["turns.lock", "store.lock"].some((name) => {
    using lock = tryLock(join(dir, name));
    return !lock;
  });
}

/** A folder that was moved to another disk has a new identity. It is then known by its thread, and by what it holds. */
function resembles(dir: string, root: string): boolean {
  using store = Store.tryOpen(dir);
  const before = new Set(store && loadStatCache(store).get("")?.names.split("/"));
  return before.intersection(new Set(fs.readdirSync(root, "latin1"))).size * 2 > before.size;
}

/** If the workspace has no points yet, it takes over the store that it had under an earlier name. */
export function adoptMovedStore(workspace: Workspace, thread?: string): void {
  const { root, storeDir } = workspace;
  if (listFolder(join(storeDir, "threads")).length > 0) return;
  const identity = identityOf(root);
  for (const dir of storesBeside(workspace).filter((each) => each !== storeDir)) {
    const isSame = identity !== undefined && readTextIfPresent(join(dir, IDENTITY_FILE)) === identity;
    const hasThread = thread !== undefined && fs.existsSync(join(dir, "threads", thread));
    const info = (isSame || hasThread) && readStoreInfo(dir);
    if (!info) continue;
    const hasMoved = isSame
      ? identityOf(info.workspace) !== identity
      : !fs.existsSync(info.workspace) && resembles(dir, root);
    if (!hasMoved || isInUse(dir) || isInUse(storeDir)) continue;
    fs.rmSync(storeDir, { recursive: true, force: true });
    fs.renameSync(dir, storeDir);
    writeAtomically(join(storeDir, "store.json"), JSON.stringify({ ...info, workspace: root }), PRIVATE_FILE);
    return;
  }
}
