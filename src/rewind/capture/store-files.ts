// Reads the files that a scan found new or changed, and puts their content in the store.
import * as fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { isMissing } from "../../host/errors.ts";
import { systemPath, toBytePath } from "../names.ts";
import { CHUNK_BYTES } from "../store/chunks.ts";
import type { FileNode, Node } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Job, Store } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";
import type { Scan } from "./scan.ts";
import { stamp } from "./stat-cache.ts";

/** This many files go into a pack from the first. */
const BULK_FILES = 48;
const LONGEST_BLOCK_MS = 5;
const ATTEMPTS = 3;
/** A link or a pipe may have taken the file's place since it was listed. */
export const OPEN_PLAIN_FILE = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

export type FileStats = Pick<fs.Stats, "size" | "mode" | "ino" | "mtimeMs" | "ctimeMs" | "birthtimeMs">;

export function fileNode(object: string, size: number, stats: FileStats): FileNode {
  const { mode, mtimeMs: mtime, ino: inode, birthtimeMs } = stats;
  return { kind: "file", object, size, mode: mode & 0o7777, mtime, inode, born: birthtimeMs || mtime };
}

/** Returns a function to await between pieces of work. It lets compression catch up, and a cancellation in. */
function pauser(objects: Objects, { signal }: Job): () => Promise<void> {
  let lastTurn = performance.now();
  return async () => {
    await objects.drain(false);
    if (signal && performance.now() - lastTurn > LONGEST_BLOCK_MS) {
      await setImmediate();
      lastTurn = performance.now();
    }
    signal?.throwIfAborted();
  };
}

/** A file that is written while it is read is read again. `stats` is given only if it held still. */
async function storeFile(
  objects: Objects,
  path: string | Buffer,
  maxBytes: number,
  buffer: Buffer,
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
        const { id, size } = await objects.putStreamingInBackground(fd, buffer, pause);
        node = fileNode(id, size, stats);
      } else {
        const content = buffer.subarray(0, fs.readSync(fd, buffer, 0, stats.size, 0));
        node = fileNode(objects.putInBackground(content), content.length, stats);
      }
      if (fs.fstatSync(fd).ctimeMs === stats.ctimeMs && node.size === stats.size) return { node, stats };
      if (attempt === ATTEMPTS) return { node };
    }
  } finally {
    fs.closeSync(fd);
  }
}

/** Gives each of the scan's unstored files its node and its stamp. */
export function storeFiles({ objects }: Store, workspace: Workspace, scan: Scan, job: Job): Promise<void> {
  const base = toBytePath(workspace.root);
  const pause = pauser(objects, job);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  return objects.discardingIfFull(async () => {
    if (scan.unstored.length >= BULK_FILES) objects.expectBulk();
    let done = 0;
    for (const { folder, index, path } of scan.unstored) {
      await pause();
      const { node, stats } = await storeFile(
        objects,
        systemPath(`${base}/${path}`),
        workspace.maxFileBytes,
        buffer,
        pause,
      );
      folder.nodes[index] = node;
      if (stats) stamp(folder.stamps, index, stats, scan.startedAt);
      job.onProgress?.(++done, scan.unstored.length);
    }
    await objects.drain(true);
    job.signal?.throwIfAborted();
  });
}
