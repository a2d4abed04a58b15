// Everything that can be known to go wrong with a restore is found here, before anything has changed.
import * as fs from "node:fs";
import { codeOf, messageOf, UserError } from "../../host/errors.ts";
import { pathKey } from "../../host/paths.ts";
import { isOffLimits } from "../capture/current-state.ts";
import { OPEN_PLAIN_FILE } from "../capture/store-files.ts";
import { parentOf, shownPath } from "../names.ts";
import { hashFile, withFile } from "../store/chunks.ts";
import type { Change, FileNode } from "../store/nodes.ts";
import { DamagedStore, type Objects } from "../store/objects.ts";
import type { Job } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";
import { requireUnchanged, type Unlocked, withPath } from "./apply.ts";

const FILES_AT_ONCE = 16;

async function inParallel<T>(items: T[], action: (item: T) => Promise<void>): Promise<void> {
  const queue = items.values();
  let failed = false;
  const drainQueue = async () => {
    for (const item of queue) {
      if (failed) return;
      await action(item).catch((error: unknown) => {
        failed = true;
        throw error;
      });
    }
  };
  // Every worker must finish before a failure is thrown, since the failure releases the store's lock.
  const workers = Array.from({ length: FILES_AT_ONCE }, drainQueue);
  await Promise.allSettled(workers);
  await Promise.all(workers);
}

/** Makes sure that the store holds these very bytes, storing them again if its copy has been damaged. */
function ensureStored(objects: Objects, place: string | Buffer, file: FileNode): void {
  withFile(place, OPEN_PLAIN_FILE, (fd) => {
    if (hashFile(fd).id !== file.object) throw new UserError("it changed just now");
    try {
      objects.check(file.object);
    } catch (error) {
      if (!(error instanceof DamagedStore)) throw error;
      if (objects.putStreaming(fd).id !== file.object) throw new UserError("it changed just now");
    }
  });
}

function isWritable(place: string | Buffer): boolean {
  try {
    fs.accessSync(place, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The mode of a folder that must be made writable first, or undefined if it is writable or need not be. */
function lockedMode(place: string | Buffer, canStayLocked: () => boolean | undefined): number | undefined {
  try {
    fs.accessSync(place, fs.constants.W_OK | fs.constants.X_OK);
    return undefined;
  } catch (error) {
    const { uid, mode } = fs.lstatSync(place);
    if (codeOf(error) === "EACCES" && uid === process.geteuid?.()) return mode & 0o7777;
    if (canStayLocked()) return undefined;
    throw new UserError(`you may not write to it (${codeOf(error)})`);
  }
}

/** Returns the read-only folders that the restore has to unlock. */
export async function preflight(
  objects: Objects,
  workspace: Workspace,
  job: Job,
  changes: Map<string, Change>,
): Promise<Unlocked> {
  const { root } = workspace;
  const exists = (folder: string) => !changes.has(folder) || changes.get(folder)?.from?.kind === "folder";
  const check = <T>(path: string, action: (place: string | Buffer) => T): T => {
    try {
      return withPath(root, path, action);
    } catch (error) {
      throw new UserError(`Cannot restore ${shownPath(path) || root}: ${messageOf(error)}. Nothing was changed.`);
    }
  };

  // Where names have no case, a file that was renamed only in case stands in its own way until it has been removed.
  const keyOf = (path: string) => pathKey(shownPath(path));
  const leaving = new Set([...changes].flatMap(([path, { from, to }]) => (from && !to ? keyOf(path) : [])));
  let checked = 0;
  for (const [path, { from, to }] of changes) {
    job.onProgress?.(++checked, changes.size);
    if (isOffLimits(workspace, path)) {
      throw new DamagedStore(`The snapshot names ${shownPath(path)}, which rewind never touches. Nothing was changed.`);
    }
    if (to?.kind === "file") objects.check(to.object);
    if (!exists(parentOf(path)) || (!from && leaving.has(keyOf(path)))) continue;
    check(path, (place) => {
      requireUnchanged(place, from);
      if (from?.kind === "file") ensureStored(objects, place, from);
    });
  }

  const byFolder = Map.groupBy(changes, ([path]) => parentOf(path));
  const isWritableInPlace = ([path, { from, to }]: [string, Change]) =>
    from?.kind === "file" && to?.kind === "file" && check(path, isWritable);
  const unlocked = [...byFolder.keys()]
    .filter(exists)
    .sort()
    .flatMap((folder): Unlocked => {
      const mode = check(folder, (place) => lockedMode(place, () => byFolder.get(folder)?.every(isWritableInPlace)));
      return mode === undefined ? [] : [[folder, mode]];
    });

  // What is about to be overwritten must outlast a power cut.
  const overwritten = [...changes.values()].flatMap(({ from }) => (from?.kind === "file" ? from.object : []));
  await inParallel([...new Set(overwritten.flatMap((id) => objects.pathsOf(id)))], async (path) => {
    await using handle = await fs.promises.open(path, "r+");
    await handle.datasync();
  });
  return unlocked;
}
