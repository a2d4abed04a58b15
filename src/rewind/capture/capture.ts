// Takes a snapshot of the workspace. When it returns, the store holds every object that the snapshot names.
import { childOf, foldersAbove, shownPath, toBytePath } from "../names.ts";
import type { SkipReason } from "../store/nodes.ts";
import { DamagedStore } from "../store/objects.ts";
import type { Job, Store } from "../store/store.ts";
import type { Listing } from "../store/trees.ts";
import { MB, refusalFor, type Workspace } from "../workspace.ts";
import { type FolderDraft, Scan, TooLarge } from "./scan.ts";
import { loadStatCache, type StatCache, saveStatCache } from "./stat-cache.ts";
import { StatWorker } from "./stat-worker.ts";
import { storeFiles } from "./store-files.ts";

export interface Skipped {
  path: string;
  why: SkipReason;
}

export interface Snapshot {
  root: string;
  skipped: Skipped[];
}

function writeListings(store: Store, draft: FolderDraft, statCache: StatCache, skipped: Skipped[]): string {
  const listing: Listing = new Map();
  draft.names.forEach((name, index) => {
    const node = draft.nodes[index];
    if (node?.kind === "draft") {
      listing.set(name, { kind: "folder", object: writeListings(store, node, statCache, skipped), mode: node.mode });
    } else if (node) listing.set(name, node);
    if (node?.kind === "unseen" && node.why !== "ignored" && node.why !== "special") {
      skipped.push({ path: shownPath(childOf(draft.path, name)), why: node.why });
    }
  });
  const id = store.trees.write(listing);
  statCache.set(draft.path, { listing: id, rules: draft.rules, names: draft.names.join("/"), stamps: draft.stamps });
  return id;
}

async function captureWith(store: Store, workspace: Workspace, job: Job, known: StatCache, forced?: Set<string>) {
  const base = toBytePath(workspace.root);
  await using statWorker = forced ? undefined : StatWorker.startIfUseful(base, known);
  const scan = new Scan(workspace, store.trees, known, forced, statWorker);
  const top = scan.run();
  statWorker?.stop();
  // After a power cut, the stat cache may name objects that never reached the disk.
  if (typeof top === "string") store.objects.check(top);
  if (scan.bytes > workspace.maxStoreBytes) {
    throw new TooLarge(`${workspace.root} holds ${Math.ceil(scan.bytes / MB)} MB, more than rewind_max_store_mb`);
  }
  await storeFiles(store, workspace, scan, job);
  const skipped: Skipped[] = [];
  const root = typeof top === "string" ? top : writeListings(store, top, scan.statCache, skipped);
  if (typeof top !== "string" && !forced) saveStatCache(store, scan.statCache);
  return { root, skipped, statCache: scan.statCache };
}

/** What the `earlier` snapshot holds is captured even if it has become ignored, as Git goes on tracking it. */
export async function capture(store: Store, workspace: Workspace, job: Job, earlier?: string): Promise<Snapshot> {
  const refusal = refusalFor(workspace);
  if (refusal) throw new TooLarge(refusal);
  const attempt = (known: StatCache, forced?: Set<string>) =>
    store.objects.discardingIfFull(() => captureWith(store, workspace, job, known, forced));
  const { root, skipped, statCache } = await attempt(loadStatCache(store)).catch((error: unknown) => {
    if (!(error instanceof DamagedStore)) throw error;
    return attempt(new Map());
  });
  const newlyIgnored = [...(earlier ? store.trees.diff(earlier, root) : [])]
    .filter(([, { from, to }]) => from && to?.kind === "unseen" && to.why === "ignored")
    .flatMap(([path]) => [...foldersAbove(path), path]);
  return newlyIgnored.length > 0 ? attempt(statCache, new Set(newlyIgnored)) : { root, skipped };
}
