// Keeps the stores within their limits. Entries go before objects, so a kill can leave garbage but never a hole.
import { existsSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFolder } from "../host/files.ts";
import { Journal, MANUAL, threadsIn } from "./journal.ts";
import { forgetMemo, loadMemo } from "./memo.ts";
import { diskSize } from "./objects.ts";
import { isRunning } from "./points.ts";
import { reachable } from "./reachable.ts";
import { readStoreInfo, Store } from "./store.ts";
import { restoresInForce } from "./undo.ts";
import { STORE_PREFIX, type Workspace } from "./workspace.ts";

/** Collecting reads every listing, so it waits until the store has grown by this much. */
const GROWTH_BEFORE_COLLECTING = 1.1;

export function storesBeside({ storeDir }: Workspace): string[] {
  const names = listFolder(dirname(storeDir)).filter((name) => name.startsWith(STORE_PREFIX));
  return names.map((name) => join(dirname(storeDir), name));
}

export function totalBytes(workspace: Workspace): number {
  return storesBeside(workspace).reduce((sum, dir) => sum + (readStoreInfo(dir)?.bytes ?? 0), 0);
}

/** Removes the objects that nothing names. While a manifest is damaged nobody knows which those are, so none go. */
export function collectGarbage(store: Store): void {
  const journals = threadsIn(store).map((thread) => new Journal(store, thread));
  for (const journal of journals) journal.drop(journal.sequences().filter((sequence) => !journal.read(sequence)));
  const entries = journals.flatMap((journal) => journal.entries());
  if (entries.length === 0) forgetMemo(store);
  const damage: string[] = [];
  const live = reachable(store.trees, entries, loadMemo(store).get("")?.listing, damage);
  const keepAll = journals.some((journal) => journal.damaged().length > 0);
  if (damage.length > 0) forgetMemo(store);

  let bytes = entries.length * 2 * diskSize(1) + (statSync(store.path("memo"), { throwIfNoEntry: false })?.size ?? 0);
  for (const prefix of listFolder(store.objects.dir)) {
    if (prefix.length !== 2) rmSync(join(store.objects.dir, prefix), { force: true });
    for (const name of listFolder(join(store.objects.dir, prefix))) {
      const path = join(store.objects.dir, prefix, name);
      if (keepAll || live.has(prefix + name)) bytes += diskSize(live.get(prefix + name) ?? statSync(path).size);
      else rmSync(path, { recursive: true, force: true });
    }
  }
  store.objects.added = 0;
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

interface Idle {
  store: Store;
  journal: Journal;
  since: number;
  droppable: number[];
}

function idleConversations(store: Store): Idle[] {
  const journals = threadsIn(store).map((thread) => new Journal(store, thread));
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

/** Drops whole conversations, of any workspace, idle longest first, until the stores fit their limit. */
function evict(own: Store, workspace: Workspace): void {
  using borrowed = new DisposableStack();
  const others = storesBeside(workspace).filter((dir) => dir !== own.dir && existsSync(join(dir, "objects")));
  const stores = [own, ...others.flatMap((dir) => borrowed.use(Store.borrow(dir)) ?? [])];
  for (const store of stores) if (store.info.bytes > store.info.collectedBytes) collectGarbage(store);
  for (const { store, journal, droppable } of stores.flatMap(idleConversations).sort((a, b) => a.since - b.since)) {
    if (totalBytes(workspace) <= workspace.maxStoreBytes) return;
    journal.drop(droppable);
    collectGarbage(store);
  }
}

/** What follows each new point. Returns a warning if the limit cannot be kept. */
export function keepWithinLimits(store: Store, workspace: Workspace, thread: string): string | undefined {
  if (store.objects.added > 0) store.saveInfo();
  const trimmed = trimJournal(store, thread, workspace.maxPoints);
  if (trimmed && store.info.bytes > store.info.collectedBytes * GROWTH_BEFORE_COLLECTING) collectGarbage(store);
  const isOver = () => totalBytes(workspace) > workspace.maxStoreBytes;
  if (!isOver()) return undefined;
  evict(store, workspace);
  return isOver()
    ? "Snapshots take more than rewind_max_store_mb, and all that remain are in use. Lower rewind_max_snapshots."
    : undefined;
}
