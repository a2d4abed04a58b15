// Adds manual points, and closes journal entries. An entry that a crash left open is closed by the next user of the store.
import { rmSync } from "node:fs";
import { listFolder } from "../../host/files.ts";
import { tryLock } from "../../host/lock.ts";
import { gitChangeMade } from "../git/apply.ts";
import { cleanUpAfterRestore } from "../restore/apply.ts";
import { isOutOfSpace } from "../store/disk-space.ts";
import { Journal, type JournalEntry, MANUAL } from "../store/journal.ts";
import { OPEN_FOLDER } from "../store/locks.ts";
import { isSameNode } from "../store/nodes.ts";
import { DamagedStore } from "../store/objects.ts";
import { type Segment, segmentsOf, storeSegments } from "../store/segments.ts";
import { type Job, STORE_VERSION, type Store } from "../store/store.ts";
import { closeTurn, resumeRecorder } from "../turn/open-turn.ts";
import { activityFolderOf, resumeVersion1 } from "../turn/version-1.ts";
import type { Workspace } from "../workspace.ts";
import { capture } from "./capture.ts";
import { CurrentState } from "./current-state.ts";
import { pointFacts } from "./point-facts.ts";
import { TooLarge } from "./scan.ts";

/** An entry of format 1 is raised to the present format when it is closed. */
const IN_PRESENT_FORMAT = { version: STORE_VERSION, steps: undefined, outside: undefined } as const;

export function isRunning(store: Store, thread: string): boolean {
  if (!listFolder(store.path(OPEN_FOLDER)).includes(thread)) return false;
  using lock = tryLock(store.path(OPEN_FOLDER, thread));
  return !lock;
}

export async function addManualPoint(
  store: Store,
  workspace: Workspace,
  job: Job,
  label: string,
): Promise<JournalEntry> {
  await closeAbandonedEntries(store, workspace, job);
  const facts = pointFacts(store, workspace, label);
  const { root, skipped, ignoresNearlyAll } = await capture(store, workspace, job);
  const snapshot = { skipped, ignoresNearlyAll, before: root, after: root };
  return new Journal(store, MANUAL).add({ kind: "manual", state: "closed", ...facts, ...snapshot });
}

async function closeAbandonedTurn(store: Store, workspace: Workspace, job: Job, entry: JournalEntry, before: string) {
  using recorder = (entry.version === 1 ? resumeVersion1 : resumeRecorder)(store, workspace, entry, before);
  await closeTurn(store, job, recorder);
  rmSync(activityFolderOf(store, entry), { recursive: true, force: true });
}

/** Replaces what an interrupted restore had planned with what it really did. */
async function closeCutRestore(store: Store, workspace: Workspace, job: Job, entry: JournalEntry): Promise<void> {
  const planned = segmentsOf(store.trees, entry);
  const paths = planned.flatMap(({ changes }) => changes.map(([path]) => path));
  cleanUpAfterRestore(workspace.root, paths, entry.unlocked ?? []);
  const { root: after } = await capture(store, workspace, job, entry.before);
  const reached = new CurrentState(store.trees, workspace, after, paths);
  const done = planned.map((segment): Segment => {
    const changes = segment.changes.flatMap(([path, { from, to }]): Segment["changes"] => {
      const present = reached.at(path);
      if (isSameNode(present, to)) return [[path, { from, to }]];
      // Between removing one thing and making another there is nothing, and a new folder gets its mode last.
      const isHalfway = !present || (present.kind === "folder" && to?.kind === "folder");
      return isHalfway && !isSameNode(present, from) ? [[path, { from, to: present }]] : [];
    });
    return { ...segment, changes, git: segment.git && gitChangeMade(workspace, segment.git) };
  });
  const segments = storeSegments(store.trees, done);
  new Journal(store, entry.thread).save({
    ...entry,
    ...IN_PRESENT_FORMAT,
    state: "cut",
    after,
    segments,
    unlocked: undefined,
  });
}

/** Closes every open entry whose process has gone, and that of `ownThread`, whose turn the caller knows to be over. */
export async function closeAbandonedEntries(
  store: Store,
  workspace: Workspace,
  job: Job,
  ownThread?: string,
): Promise<void> {
  for (const thread of new Set([...listFolder(store.path(OPEN_FOLDER)), ...(ownThread ? [ownThread] : [])])) {
    const marker = store.path(OPEN_FOLDER, thread);
    using abandoned = tryLock(marker);
    if (!abandoned && thread !== ownThread) continue;
    const journal = new Journal(store, thread);
    const entry = journal.lastSnapshot();
    if (entry?.state === "open" && entry.before) {
      const closing =
        entry.kind === "turn"
          ? closeAbandonedTurn(store, workspace, job, entry, entry.before)
          : closeCutRestore(store, workspace, job, entry);
      await closing.catch((error: unknown) => {
        if (!(error instanceof DamagedStore)) throw error;
        // One damaged entry must not stop every later snapshot. What it changed then counts as the person's.
        journal.save({ ...entry, ...IN_PRESENT_FORMAT, state: "cut", after: entry.before, segments: undefined });
      });
    }
    if (abandoned) rmSync(marker, { force: true });
  }
}

/** Ignores a workspace that is too large or a disk that is too full, for operations that need no capture. */
export async function tryCloseAbandonedEntries(
  store: Store,
  workspace: Workspace,
  job: Job,
  ownThread?: string,
): Promise<void> {
  await closeAbandonedEntries(store, workspace, job, ownThread).catch((error: unknown) => {
    if (!(error instanceof TooLarge) && !isOutOfSpace(error)) throw error;
  });
}
