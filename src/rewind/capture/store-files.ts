// Reads the files that a scan found new or changed, and puts their content in the store.
import * as fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { isMissing } from "../../host/errors.ts";
import { systemPath, toBytePath } from "../names.ts";
import type { FileNode, Node } from "../store/nodes.ts";
import { CHUNK_BYTES, type Objects } from "../store/objects.ts";
import type { Job, Store } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";
import type { Scan, UnstoredFile } from "./scan.ts";
import { stamp } from "./stat-cache.ts";

const FILES_AT_ONCE = 16;
const ATTEMPTS = 3;
/** A link or a pipe may have taken the file's place since it was listed. */
export const OPEN_PLAIN_FILE = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

export async function inParallel<T>(items: T[], action: (item: T) => Promise<void>): Promise<void> {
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

export function fileNode(object: string, size: number, stats: fs.Stats): FileNode {
  const { mode, mtimeMs: mtime, ino: inode, birthtimeMs } = stats;
  return { kind: "file", object, size, mode: mode & 0o7777, mtime, inode, born: birthtimeMs || mtime };
}

/** Copying a large file blocks the thread, so each copy waits a turn of the event loop to let a cancellation in. */
function eventLoopTurns({ signal }: Job): () => Promise<void> {
  let last = Promise.resolve();
  return () => {
    last = last.then(() => setImmediate()).then(() => signal?.throwIfAborted());
    return last;
  };
}

/** A file that is written while it is read is read again. `stats` is given only if it held still. */
async function storeFile(
  objects: Objects,
  path: string | Buffer,
  maxBytes: number,
  pause: () => Promise<void>,
): Promise<{ node?: Node; stats?: fs.Stats }> {
  let fd: number;
  try {
    fd = fs.openSync(path, OPEN_PLAIN_FILE);
  } catch (error) {
    return isMissing(error) ? {} : { node: { kind: "unseen", why: "unreadable" } };
  }
  try {
    for (let attempt = 1; ; attempt++) {
      const stats = fs.fstatSync(fd);
      if (!stats.isFile() || stats.size > maxBytes) {
        return { node: { kind: "unseen", why: stats.isFile() ? "large" : "special" } };
      }
      let node: FileNode;
      if (stats.size > CHUNK_BYTES) {
        await pause();
        const { id, size } = objects.putStreaming(fd);
        node = fileNode(id, size, stats);
      } else {
        const buffer = Buffer.allocUnsafe(stats.size);
        const size = fs.readSync(fd, buffer, 0, stats.size, 0);
        node = fileNode(await objects.putInBackground(buffer.subarray(0, size)), size, stats);
      }
      if (fs.fstatSync(fd).ctimeMs === stats.ctimeMs && node.size === stats.size) return { node, stats };
      if (attempt === ATTEMPTS) return { node };
    }
  } finally {
    fs.closeSync(fd);
  }
}

/** Gives each of the scan's unstored files its node and its stamp. */
export async function storeFiles(store: Store, workspace: Workspace, scan: Scan, job: Job): Promise<void> {
  const base = toBytePath(workspace.root);
  // Files of different sizes cannot share an object, so a snapshot that is far too large fails before it writes.
  const leastBytes = scan.changedSizes.values().reduce((sum, size) => sum + size, 0) - store.info.bytes;
  if (leastBytes > store.objects.added) store.objects.space.require(leastBytes - store.objects.added);
  const pause = eventLoopTurns(job);
  let done = 0;
  await inParallel(scan.unstored, async ({ folder, index, path }: UnstoredFile) => {
    job.signal?.throwIfAborted();
    const { node, stats } = await storeFile(
      store.objects,
      systemPath(`${base}/${path}`),
      workspace.maxFileBytes,
      pause,
    );
    folder.nodes[index] = node;
    if (stats) stamp(folder.stamps, index, stats, scan.startedAt);
    job.onProgress?.(++done, scan.unstored.length);
  });
}
