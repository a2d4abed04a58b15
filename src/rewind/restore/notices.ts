// A short list of the folder's latest restores, from which each conversation learns at its next turn what has changed
// under it. A turn reads it before its first request, so it needs neither the store's lock nor its thread.

import { join } from "node:path";
import * as v from "valibot";
import { readTextIfPresent } from "../../host/files.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import type { FilesPreview } from "../../protocol/rewind.ts";
import type { Store } from "../store/store.ts";

const FILE = "restores.json";
const MAX_NOTICES = 100;
const MAX_PATHS = 50;

/** Some of a long list of paths, and how many more there were. */
const Paths = v.object({ first: v.array(v.string()), more: v.number() });

export type RestoreNotice = v.InferOutput<typeof RestoreNotice>;
const RestoreNotice = v.object({
  time: v.number(),
  /** The thread whose conversation went back with the files, and so never saw the changes. */
  movedThread: v.optional(v.string()),
  restored: Paths,
  deleted: Paths,
  conflicts: Paths,
  git: v.array(v.string()),
});

export function readNotices(storeDir: string): RestoreNotice[] {
  return parseJsonAs(v.array(RestoreNotice), readTextIfPresent(join(storeDir, FILE))) ?? [];
}

export function addNotice(store: Store, movedThread: string | undefined, files: FilesPreview): void {
  const cut = (paths: string[]) => ({ first: paths.slice(0, MAX_PATHS), more: Math.max(paths.length - MAX_PATHS, 0) });
  const notice: RestoreNotice = {
    time: Date.now(),
    movedThread,
    restored: cut(files.restored),
    deleted: cut(files.deleted),
    conflicts: cut(files.conflicts),
    git: files.git && !files.git.declined ? files.git.actions : [],
  };
  store.write(store.path(FILE), JSON.stringify([...readNotices(store.dir), notice].slice(-MAX_NOTICES)));
}
