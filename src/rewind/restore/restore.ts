// Restoring and undoing. The present is captured first, and the journal holds the whole plan before any file changes,
// so that even a restore that is killed halfway can be finished or taken back.
import { messageOf, UserError } from "../../host/errors.ts";
import type { FilesPreview } from "../../protocol/rewind.ts";
import { capture } from "../capture/capture.ts";
import { pointFacts } from "../capture/point-facts.ts";
import { closeAbandonedEntries, tryCloseAbandonedEntries } from "../capture/points.ts";
import { applyGit } from "../git/apply.ts";
import { Journal, type JournalEntry, RESTORE_CAUSE } from "../store/journal.ts";
import { OPEN_FOLDER, unmark } from "../store/locks.ts";
import { storeSegments } from "../store/segments.ts";
import type { Job, Store } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges } from "./apply.ts";
import { diffOf } from "./diff.ts";
import type { Goal } from "./goal.ts";
import { addNotice } from "./notices.ts";
import { preflight } from "./preflight.ts";
import { prepare } from "./prepare.ts";
import { restoredTimes } from "./times.ts";

export async function preview(
  store: Store,
  workspace: Workspace,
  job: Job,
  goal: Goal,
  withDiff: boolean,
): Promise<FilesPreview> {
  const prepared = await prepare(store, workspace, job, goal);
  return { ...prepared.preview, diff: withDiff ? diffOf(store.objects, prepared.plan.changes) : undefined };
}

export interface Order {
  thread: string;
  /** The goal is absent when only the conversation is rewound. That still adds an entry, so that it can be undone. */
  goal?: Goal;
  /** The digest of the preview that the person agreed to. If the plan is no longer that one, nothing is done. */
  digest?: string;
  /** Whether the thread's conversation is taken back, or forward, along with the files. */
  movesConversation?: boolean;
  facts: Pick<JournalEntry, "kind" | "rewindId" | "undoes" | "isOfChosenPaths">;
}

export async function restore(
  store: Store,
  workspace: Workspace,
  job: Job,
  { thread, goal, digest, facts, movesConversation }: Order,
): Promise<{ applied: boolean; files: FilesPreview | null }> {
  const journal = new Journal(store, thread);
  const common = { ...facts, ...pointFacts(store, workspace) };
  if (!goal) {
    await tryCloseAbandonedEntries(store, workspace, job);
    journal.add({ ...common, state: "closed" });
    return { applied: true, files: null };
  }
  const { plan, git, preview: files, present, isIgnored } = await prepare(store, workspace, job, goal);
  if (digest && digest !== files.digest) return { applied: false, files };
  const unlocked = await preflight(store.objects, workspace, job, plan.changes);

  const planned = { changes: [...plan.changes], unseen: [], git: git?.change };
  const segments = storeSegments(store.trees, [
    { step: 1, cause: RESTORE_CAUSE, before: present, followsPaths: true, ...planned },
  ]);
  addNotice(store, movesConversation ? thread : undefined, files);
  store.write(store.path(OPEN_FOLDER, thread), "");
  const extent = { point: "to" in goal ? goal.to : undefined, changed: plan.changes.size + (git?.change ? 1 : 0) };
  const entry = journal.add({ ...common, ...extent, state: "open", before: present, segments, unlocked });
  try {
    applyChanges(store.objects, workspace.root, plan.changes, unlocked, restoredTimes(isIgnored), job);
    if (git?.change) applyGit(workspace, git.change);
  } catch (error) {
    // If the disk is too full to close the entry, the next use of the store closes it.
    await closeAbandonedEntries(store, workspace, job).catch(() => {});
    throw new UserError(
      `${messageOf(error)} The ${facts.kind} stopped partway. Run it again to finish${facts.kind === "restore" ? ", or `codex rewind undo` to go back" : ""}.`,
    );
  }
  const { root: after } = await capture(store, workspace, job, present);
  journal.save({ ...entry, state: "closed", after, unlocked: undefined });
  unmark(workspace, thread);
  return { applied: true, files };
}
