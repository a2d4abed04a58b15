// Keeps the stores within their limits. Entries go before objects, so a kill can leave garbage but never a hole.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../capture/points.ts";
import { deleteStatCache, STAT_CACHE_FILE, statCacheFileOf, statCacheFilesIn } from "../capture/stat-cache.ts";
import { restoresInForce } from "../restore/undo.ts";
import { TurnLog } from "../turn/log.ts";
import { activityFolderOf } from "../turn/version-1.ts";
import { storesBeside, type Workspace } from "../workspace.ts";
import { diskSize } from "./disk-space.ts";
import { Journal, journalsIn, MANUAL, threadsIn } from "./journal.ts";
import { reachable } from "./reachable.ts";
import { readStoreInfo, Store } from "./store.ts";

/** Collecting reads every listing, so it waits until the store has grown by this much. */
const GROWTH_BEFORE_COLLECTING = 1.1;
/** The pruning that follows a turn does not copy a pack to free less than this share of it. */
const TOLERATED_WASTE = 0.1;

export function totalBytes(workspace: Workspace): number {
  return storesBeside(workspace).reduce((sum, dir) => sum + (readStoreInfo(dir)?.bytes ?? 0), 0);
}

/** Removes unreferenced objects. While a manifest is damaged its references are unknown, so all objects stay. */
export function collectGarbage(store: Store, toleratedWaste = 0): void {
  const journals = journalsIn(store);
  for (const journal of journals) journal.drop(journal.sequences().filter((sequence) => !journal.read(sequence)));
  const entries = journals.flatMap((journal) => journal.entries());
  // A kill can leave a cache's temporary file, or the log of a turn that is closed.
  const caches = new Set(
    entries.flatMap(({ addedFolders = [] }) => [STAT_CACHE_FILE, ...addedFolders.map(statCacheFileOf)]),
  );
  for (const name of statCacheFilesIn(store)) if (!caches.has(name)) rmSync(store.path(name), { force: true });
  for (const entry of entries.filter(({ state }) => state !== "open")) {
    new TurnLog(store, entry).remove();
    rmSync(activityFolderOf(store, entry), { recursive: true, force: true });
  }
  const damage: string[] = [];
  const live = reachable(store, entries, damage);
  const keepAll = journals.some((journal) => journal.damaged().length > 0);
  if (damage.length > 0) deleteStatCache(store);

  const recordBytes =
    entries.length * 2 * diskSize(1) + (statSync(store.path(STAT_CACHE_FILE), { throwIfNoEntry: false })?.size ?? 0);
  const bytes = recordBytes + store.objects.prune((id) => keepAll || live.has(id), toleratedWaste);
  store.info = { ...store.info, bytes, collectedBytes: bytes };
  store.saveInfo();
}

/** Drops the oldest points beyond the limit, and all that came before them. */
export function trimJournal(store: Store, thread: string, maxPoints: number): boolean {
  const journal = new Journal(store, thread);
  const sequences = journal.sequences();
  if (sequences.length <= maxPoints) return false;
  const entries = journal.entries();
  const oldestKept = entries.filter(({ kind }) => kind === "turn" || kind === "manual").at(-maxPoints);
  const lastUndo = restoresInForce(entries).at(-1);
  const dropped = sequences.filter(
    (sequence) => sequence < (oldestKept?.sequence ?? 0) && sequence !== lastUndo?.sequence,
  );
  journal.drop(dropped);
  return dropped.length > 0;
}

interface IdleThread {
  store: Store;
  journal: Journal;
  since: number;
  droppable: number[];
}

function idleConversations(store: Store): IdleThread[] {
  const journals = journalsIn(store);
  const [lastUndo] = journals.flatMap((journal) => restoresInForce(journal.entries())).sort((a, b) => b.time - a.time);
  return journals
    .filter(({ thread }) => thread !== MANUAL && !isRunning(store, thread))
    .map((journal) => {
      const isLastUndo = (sequence: number) => journal.thread === lastUndo?.thread && sequence === lastUndo.sequence;
      const droppable = journal.sequences().filter((sequence) => !isLastUndo(sequence));
      return { store, journal, droppable, since: journal.last()?.time ?? 0 };
    })
    .filter(({ droppable }) => droppable.length > 0);
}

/** The stores of other workspaces that are not in use. They stay locked until `owner` is disposed of. */
function lockOtherStores(owner: DisposableStack, own: Store, workspace: Workspace): Store[] {
  const others = storesBeside(workspace).filter((dir) => dir !== own.dir && existsSync(join(dir, "objects")));
  return others.flatMap((dir) => owner.use(Store.tryOpen(dir)) ?? []);
}

/** The space that a store's files really take. Its own count lacks what a killed capture wrote. */
function measure({ dir }: Store): number {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const sizes = files.map(({ parentPath, name }) => statSync(join(parentPath, name), { throwIfNoEntry: false })?.size);
  return sizes.reduce<number>((sum, size) => sum + diskSize(size ?? 0), 0);
}

/** Trims this workspace's journals, collects the garbage of every store that is not in use, and returns the bytes freed. */
export function collectEverywhere(own: Store, workspace: Workspace): number {
  using locks = new DisposableStack();
  const stores = [own, ...lockOtherStores(locks, own, workspace)];
  const used = () => stores.reduce((sum, store) => sum + measure(store), 0);
  const before = used();
  for (const thread of threadsIn(own)) trimJournal(own, thread, workspace.maxPoints);
  for (const store of stores) collectGarbage(store);
  return Math.max(before - used(), 0);
}

/** Drops whole conversations, of any workspace, idle longest first, until the stores fit their limit. */
function evict(own: Store, workspace: Workspace): void {
  using locks = new DisposableStack();
  const stores = [own, ...lockOtherStores(locks, own, workspace)];
  for (const store of stores) if (store.info.bytes > store.info.collectedBytes) collectGarbage(store);
  for (const { store, journal, droppable } of stores.flatMap(idleConversations).sort((a, b) => a.since - b.since)) {
    if (totalBytes(workspace) <= workspace.maxStoreBytes) return;
    journal.drop(droppable);
    collectGarbage(store);
  }
}

/** Prunes after a new point. Returns a warning if the limit cannot be kept. */
export function keepWithinLimits(store: Store, workspace: Workspace, thread: string): string | undefined {
  store.objects.added += store.objects.packs.mergeSmall();
  if (store.objects.added !== 0) store.saveInfo();
  const trimmed = trimJournal(store, thread, workspace.maxPoints);
  if (trimmed && store.info.bytes > store.info.collectedBytes * GROWTH_BEFORE_COLLECTING)
    collectGarbage(store, TOLERATED_WASTE);
  const isOver = () => totalBytes(workspace) > workspace.maxStoreBytes;
  if (!isOver()) return undefined;
  evict(store, workspace);
  return isOver()
    ? "Snapshots take more than rewind_max_store_mb, and all that remain are in use. Lower rewind_max_snapshots."
    : undefined;
}
