// The operations on a workspace's snapshots. Each holds the store's lock, and takes and returns plain data, so that it
// can run on another thread.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import { resolveLinks } from "../host/paths.ts";
import { addManualPoint, closeAbandonedEntries, openTurn, tryCloseAbandonedEntries } from "./capture/points.ts";
import { applyChanges } from "./restore/apply.ts";
import type { Goal, Order } from "./restore/restore.ts";
import { Journal, type JournalEntry, MANUAL, threadsIn } from "./store/journal.ts";
import { OPEN_FOLDER } from "./store/locks.ts";
import type { Change } from "./store/nodes.ts";
import { collectEverywhere, collectGarbage, keepWithinLimits, totalBytes } from "./store/prune.ts";
import { verify } from "./store/reachable.ts";
import { type Job, Store } from "./store/store.ts";
import type { Workspace } from "./workspace.ts";

function exportPoint(store: Store, job: Job, thread: string, sequence: number, folder: string): void {
  const entry = new Journal(store, thread).read(sequence);
  if (typeof entry !== "object" || !entry.before) throw new UserError("That snapshot has been pruned.");
  if (existsSync(folder) && listFolder(folder).length > 0)
    throw new UserError(`${folder} is not empty. Name a new folder.`);
  const held = [...store.trees.walk(entry.before)].filter(([, node]) => node.kind !== "unseen");
  for (const [, node] of held) if (node.kind === "file") store.objects.check(node.object);
  mkdirSync(folder, { recursive: true });
  const changes = new Map(held.map(([path, to]): [string, Change] => [path, { to }]));
  applyChanges(store.objects, resolveLinks(folder), changes, [], (_, file) => file.mtime, job);
}

const operationsOn = (store: Store, workspace: Workspace, job: Job) => ({
  openTurn: (thread: string, turnId: string, prompt: string) => openTurn(store, workspace, job, thread, turnId, prompt),

  /** Returns a warning, if there is one. */
  async closeTurn(thread: string) {
    await closeAbandonedEntries(store, workspace, job, thread);
    return keepWithinLimits(store, workspace, thread);
  },

  async snapshot(label: string) {
    const entry = await addManualPoint(store, workspace, job, label);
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

  /** The turn's own changes, as a unified diff. Null if it has no snapshot. */
  async turnDiff(thread: string, turnId: string) {
    await tryCloseAbandonedEntries(store, workspace, job);
    const { before, after, steps } =
      new Journal(store, thread).entries().find((entry) => entry.turnId === turnId) ?? {};
    if (!before || !after) return null;
    const changes = store.trees.diff(before, after);
    for (const [path, own] of store.trees.steps({ steps }))
      changes.set(path, { from: own[0]?.from, to: own.at(-1)?.to });
    for (const [path, { from, to }] of changes)
      if (from?.kind === "unseen" || to?.kind === "unseen") changes.delete(path);
    return (await import("./restore/preview.ts")).diffOf(store.objects, { changes, kept: [], conflicts: [] });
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
  return async <Name extends OperationName>(name: Name, ...args: Arguments<Name>): Promise<Outcome<Name>> => {
    using store = await Store.open(workspace, job);
    const operation = operationsOn(store, workspace, job)[name] as (...args: Arguments<Name>) => Promise<Outcome<Name>>;
    return await operation(...args);
  };
}
