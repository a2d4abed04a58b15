// The operations on a workspace's snapshots. Each holds the store's lock, and takes and returns plain data, so that it
// can run on another thread.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import { resolveLinks } from "../host/paths.ts";
import { capture } from "./capture/capture.ts";
import { addManualPoint, closeAbandonedEntries, tryCloseAbandonedEntries } from "./capture/points.ts";
import { STAT_CACHE_FILE } from "./capture/stat-cache.ts";
import { applyChanges } from "./restore/apply.ts";
import { addToChains, netChangeOf } from "./restore/chains.ts";
import { diffOf } from "./restore/diff.ts";
import type { Goal } from "./restore/goal.ts";
import type { Order } from "./restore/restore.ts";
import { Journal, type JournalEntry, MANUAL, threadsIn } from "./store/journal.ts";
import { OPEN_FOLDER } from "./store/locks.ts";
import { recordIdentity } from "./store/moved.ts";
import { type Change, isSameNode } from "./store/nodes.ts";
import { collectEverywhere, collectGarbage, keepWithinLimits, totalBytes } from "./store/prune.ts";
import { verify } from "./store/reachable.ts";
import { segmentsOf, stepsOf } from "./store/segments.ts";
import { type Job, Store } from "./store/store.ts";
import { addTurnWithoutSnapshot, closeTurn, openTurn } from "./turn/open-turn.ts";
import type { Mark, Recorder } from "./turn/recorder.ts";
import type { Workspace } from "./workspace.ts";

function exportPoint(store: Store, job: Job, thread: string, sequence: number, folder: string): void {
  const entry = new Journal(store, thread).read(sequence);
  if (typeof entry !== "object") throw new UserError("That snapshot has been pruned.");
  if (!entry.before) throw new UserError("That turn wrote nothing, so no snapshot was taken for it.");
  if (existsSync(folder) && listFolder(folder).length > 0)
    throw new UserError(`${folder} is not empty. Name a new folder.`);
  const held = [...store.trees.walk(entry.before)].filter(([, node]) => node.kind !== "unseen");
  for (const [, node] of held) if (node.kind === "file") store.objects.check(node.object);
  mkdirSync(folder, { recursive: true });
  const changes = new Map(held.map(([path, to]): [string, Change] => [path, { to }]));
  applyChanges(store.objects, resolveLinks(folder), changes, [], (_, file) => file.mtime, job);
}

/** The turns that are open on this thread, by their conversation. */
type Recorders = Map<string, Recorder>;

function recorderOf(recorders: Recorders, thread: string): Recorder {
  const recorder = recorders.get(thread);
  if (!recorder) throw new Error(`No turn of ${thread} is open.`);
  return recorder;
}

const operationsOn = (store: Store, workspace: Workspace, job: Job, recorders: Recorders) => ({
  /** Fills an empty store, so that the first turn's snapshot is quick. */
  async prepare() {
    if (!existsSync(store.path(STAT_CACHE_FILE))) await capture(store, workspace, job);
  },

  async openTurn(thread: string, turnId: string, prompt: string) {
    await closeAbandonedEntries(store, workspace, job, thread);
    recordIdentity(store, workspace);
    const { recorder, uncovered } = await openTurn(store, workspace, job, thread, turnId, prompt);
    recorders.set(thread, recorder);
    return uncovered;
  },

  /** Returns the turn's net diff, if its files have changed. */
  async mark(thread: string, mark: Mark) {
    const recorder = recorderOf(recorders, thread);
    try {
      const segments = await recorder.mark(store, job, mark);
      return segments.some(({ changes }) => changes.length > 0) ? recorder.changes.netDiff(store.objects) : undefined;
    } finally {
      // Rewriting the store's count at every step would cost more than the step's capture.
      recorder.uncountedBytes += store.objects.added;
      store.objects.added = 0;
    }
  },

  changesOf: async (thread: string, owner: string) =>
    recorderOf(recorders, thread).changes.takeChangesOf(owner, store.objects, workspace.root),

  /** Returns a warning, if there is one. */
  async closeTurn(thread: string, stillRunning: string[]) {
    using recorder = recorderOf(recorders, thread);
    recorders.delete(thread);
    store.objects.added += recorder.uncountedBytes;
    await closeTurn(store, job, recorder, stillRunning);
    if (recorder.hasStrayCopy) collectGarbage(store);
    return keepWithinLimits(store, workspace, thread);
  },

  async addTurnWithoutSnapshot(thread: string, turnId: string, prompt: string) {
    await tryCloseAbandonedEntries(store, workspace, job, thread);
    addTurnWithoutSnapshot(store, workspace, thread, turnId, prompt);
    return keepWithinLimits(store, workspace, thread);
  },

  async snapshot(label: string) {
    const entry = await addManualPoint(store, workspace, job, label);
    recordIdentity(store, workspace);
    return { entry, warning: keepWithinLimits(store, workspace, MANUAL) };
  },

  threads: async () => threadsIn(store),

  /** One thread's entries, or every thread's. */
  async entries(thread?: string): Promise<JournalEntry[]> {
    await tryCloseAbandonedEntries(store, workspace, job);
    return (thread ? [thread] : threadsIn(store)).flatMap((each) => new Journal(store, each).entries());
  },

  /** The fork gets its own copies, so that it keeps what it needs whatever becomes of its parent. */
  async inherit(parent: string, fork: string) {
    await tryCloseAbandonedEntries(store, workspace, job);
    const journal = new Journal(store, fork);
    for (const entry of new Journal(store, parent).entries()) {
      // What the parent restored is a change like any other to the fork, which cannot undo it.
      const kind = entry.kind === "restore" ? "undo" : entry.kind;
      if (entry.state !== "open")
        journal.save({ ...entry, kind, thread: fork, undoes: undefined, rewindId: undefined });
    }
  },

  async forget(thread: string) {
    rmSync(store.path("threads", thread), { recursive: true, force: true });
    rmSync(store.path(OPEN_FOLDER, thread), { force: true });
    collectGarbage(store);
  },

  steps: async (entries: JournalEntry[]) => entries.map((entry) => stepsOf(segmentsOf(store.trees, entry))),

  /** The turn's own changes, less what has been taken back since, as a diff. Null if the turn has no entry. */
  async turnDiff(thread: string, turnId: string) {
    await tryCloseAbandonedEntries(store, workspace, job);
    const entries = new Journal(store, thread).entries();
    const start = entries.findIndex((entry) => entry.turnId === turnId);
    if (start < 0) return null;
    const [own = [], ...later] = entries
      .slice(start)
      .map((entry) => segmentsOf(store.trees, entry).flatMap(({ changes }) => changes));
    const paths = new Set(own.map(([path]) => path));
    const chains = addToChains(new Map(), [...own, ...later.flat().filter(([path]) => paths.has(path))]);
    const changes = [...chains].map(([path, chain]): [string, Change] => [path, netChangeOf(store.objects, chain)]);
    return diffOf(
      store.objects,
      changes.filter(([, { from, to }]) => to?.kind !== "unseen" && !isSameNode(from, to)),
    );
  },

  preview: async (goal: Goal, withDiff: boolean) =>
    (await import("./restore/restore.ts")).preview(store, workspace, job, goal, withDiff),
  restore: async (order: Order) => (await import("./restore/restore.ts")).restore(store, workspace, job, order),
  export: async (thread: string, sequence: number, folder: string) => exportPoint(store, job, thread, sequence, folder),
  verify: async () => verify(store, job),

  async gc() {
    await tryCloseAbandonedEntries(store, workspace, job);
    const collected = collectEverywhere(store, workspace);
    const beforeEviction = totalBytes(workspace);
    const warning = keepWithinLimits(store, workspace, MANUAL);
    const total = totalBytes(workspace);
    const freedBytes = collected + Math.max(beforeEviction - total, 0);
    return { freedBytes, bytes: store.info.bytes, totalBytes: total, limitBytes: workspace.maxStoreBytes, warning };
  },
});

type Operations = ReturnType<typeof operationsOn>;
export type OperationName = keyof Operations;
export type Arguments<Name extends OperationName> = Parameters<Operations[Name]>;
export type Outcome<Name extends OperationName> = Awaited<ReturnType<Operations[Name]>>;

/** A way to run operations on one workspace: here, or on another thread. */
export type Snapshots = <Name extends OperationName>(name: Name, ...args: Arguments<Name>) => Promise<Outcome<Name>>;

export function snapshotsOf(workspace: Workspace, job: Job): Snapshots {
  const recorders: Recorders = new Map();
  return async <Name extends OperationName>(name: Name, ...args: Arguments<Name>): Promise<Outcome<Name>> => {
    using store = await Store.open(workspace, job);
    const operation = operationsOn(store, workspace, job, recorders)[name] as (
      ...args: Arguments<Name>
    ) => Promise<Outcome<Name>>;
    return await operation(...args);
  };
}
