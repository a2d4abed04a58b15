// Opens and closes journal entries. An entry that a crash left open is closed by the next user of the store.
import { rmSync } from "node:fs";
import { listFolder } from "../../host/files.ts";
import { tryLock } from "../../host/lock.ts";
import { cleanUpAfterRestore } from "../restore/apply.ts";
import { isOutOfSpace } from "../store/disk-space.ts";
import { Journal, type JournalEntry, MANUAL, type Manifest } from "../store/journal.ts";
import { OPEN_FOLDER } from "../store/locks.ts";
import { isSameNode } from "../store/nodes.ts";
import { DamagedStore, withFile } from "../store/objects.ts";
import { fileClock, type Job, type Store } from "../store/store.ts";
import type { Steps } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import { activityFolder, exchangePatches, readActivity } from "./activity.ts";
import { attribute } from "./attribution.ts";
import { capture, type Skipped } from "./capture.ts";
import { CurrentState } from "./current-state.ts";
import { TooLarge } from "./scan.ts";

const EXCERPT_LENGTH = 200;

export function isRunning(store: Store, thread: string): boolean {
  if (!listFolder(store.path(OPEN_FOLDER)).includes(thread)) return false;
  using lock = tryLock(store.path(OPEN_FOLDER, thread));
  return !lock;
}

export function now(store: Store): number {
  return withFile(store.path("store.lock"), "r", fileClock);
}

function describe(prompt: string): Pick<Manifest, "prompt" | "promptHash"> {
  const excerpt = prompt.trim().slice(0, EXCERPT_LENGTH).replace(/\s+/g, " ").toWellFormed();
  return { prompt: excerpt, promptHash: Bun.SHA256.hash(prompt, "hex") };
}

async function addPoint(store: Store, workspace: Workspace, job: Job, thread: string, prompt: string, turnId?: string) {
  const time = now(store);
  const { root, skipped } = await capture(store, workspace, job);
  const facts = { time, ...describe(prompt), respectGitignore: workspace.respectGitignore, skipped, before: root };
  const journal = new Journal(store, thread);
  if (turnId) return journal.add({ kind: "turn", state: "open", turnId, ...facts });
  return journal.add({ kind: "manual", state: "closed", ...facts, after: root });
}

export async function addManualPoint(
  store: Store,
  workspace: Workspace,
  job: Job,
  label: string,
): Promise<JournalEntry> {
  await closeAbandonedEntries(store, workspace, job);
  return addPoint(store, workspace, job, MANUAL, label);
}

export interface OpenedTurn {
  activityFolder: string;
  time: number;
  /** What this snapshot skipped and the conversation's previous one did not. */
  newlySkipped: Skipped[];
}

export async function openTurn(
  store: Store,
  workspace: Workspace,
  job: Job,
  thread: string,
  turnId: string,
  prompt: string,
): Promise<OpenedTurn> {
  await closeAbandonedEntries(store, workspace, job, thread);
  const journal = new Journal(store, thread);
  const reported = new Set(journal.lastSnapshot()?.skipped?.map(({ path }) => path));
  const { sequence, time, skipped = [] } = await addPoint(store, workspace, job, thread, prompt, turnId);
  const newlySkipped = skipped.filter(({ path }) => !reported.has(path));
  return { activityFolder: activityFolder(journal.folderOf(sequence)), time, newlySkipped };
}

/** The activity folders of the other threads' open turns. */
function concurrentTurns(store: Store, thread: string): string[] {
  return listFolder(store.path(OPEN_FOLDER)).flatMap((other) => {
    const journal = new Journal(store, other);
    const entry = other === thread ? undefined : journal.lastSnapshot();
    return entry?.kind === "turn" && entry.state === "open" ? activityFolder(journal.folderOf(entry.sequence)) : [];
  });
}

async function closeTurn(
  store: Store,
  workspace: Workspace,
  job: Job,
  entry: JournalEntry,
  before: string,
): Promise<void> {
  const journal = new Journal(store, entry.thread);
  const copies = activityFolder(journal.folderOf(entry.sequence));
  const activity = readActivity(copies, entry.time);
  // If no tool ran, whatever has changed is someone else's doing.
  const after = activity.windows.length > 0 ? (await capture(store, workspace, job, before)).root : before;
  const foreign = exchangePatches(copies, concurrentTurns(store, entry.thread));
  const turn = { workspace, time: entry.time, before, after, activity, copies, foreign };
  const { exceptions, ...counts } = attribute(store.trees, turn);
  journal.save({ ...entry, ...counts, state: "closed", after, ...store.trees.writeSteps(exceptions) });
  rmSync(copies, { recursive: true, force: true });
}

/** Replaces the entry's planned steps with the steps that the restore really made. */
export async function closeRestore(
  store: Store,
  workspace: Workspace,
  job: Job,
  entry: JournalEntry,
  state: "closed" | "cut",
): Promise<void> {
  const journal = new Journal(store, entry.thread);
  const planned = store.trees.steps(entry);
  if (state === "cut") cleanUpAfterRestore(workspace.root, [...planned.keys()], entry.unlocked ?? []);
  const { root: after } = await capture(store, workspace, job, entry.before);
  const reached = new CurrentState(store.trees, workspace, after, state === "cut" ? planned.keys() : []);
  const done: Steps = new Map();
  for (const [path, [{ from, to } = {}]] of planned) {
    const present = reached.at(path);
    // Between removing one thing and making another there is nothing, and a new folder gets its mode last.
    const halfway = !present || (present.kind === "folder" && to?.kind === "folder");
    if (state === "closed" || isSameNode(present, to)) done.set(path, [{ from, to }]);
    else if (halfway && !isSameNode(present, from)) done.set(path, [{ from, to: present }]);
  }
  journal.save({ ...entry, state, after, ...store.trees.writeSteps(done), unlocked: undefined });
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
          ? closeTurn(store, workspace, job, entry, entry.before)
          : closeRestore(store, workspace, job, entry, "cut");
      await closing.catch((error: unknown) => {
        if (!(error instanceof DamagedStore)) throw error;
        // One damaged entry must not stop every later snapshot. What it changed then counts as the person's.
        journal.save({ ...entry, state: "cut", after: entry.before, steps: undefined, outside: undefined });
      });
    }
    if (abandoned) rmSync(marker, { force: true });
  }
}

/** Ignores a workspace that is too large or a disk that is too full, for operations that need no capture. */
export async function tryCloseAbandonedEntries(store: Store, workspace: Workspace, job: Job): Promise<void> {
  await closeAbandonedEntries(store, workspace, job).catch((error: unknown) => {
    if (!(error instanceof TooLarge) && !isOutOfSpace(error)) throw error;
  });
}
