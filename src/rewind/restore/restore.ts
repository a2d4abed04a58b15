// Restoring and undoing. The present is captured first, and the journal holds the whole plan before any file changes,
// so that even a restore that is killed halfway can be finished or taken back.
import { messageOf, UserError } from "../../host/errors.ts";
import type { FilesPreview } from "../../protocol/rewind.ts";
import { capture } from "../capture/capture.ts";
import { CurrentState } from "../capture/current-state.ts";
import { ignoredIn, outerRules } from "../capture/ignore.ts";
import { closeAbandonedEntries, closeRestore, now, tryCloseAbandonedEntries } from "../capture/points.ts";
import { isOutside } from "../names.ts";
import { Journal, type JournalEntry } from "../store/journal.ts";
import { OPEN_FOLDER, unmark } from "../store/locks.ts";
import { DamagedStore } from "../store/objects.ts";
import type { Job, Store } from "../store/store.ts";
import type { Steps, Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges } from "./apply.ts";
import { collectSteps, exactSteps, type Plan, type PlanInput, planRestore } from "./plan.ts";
import { preflight } from "./preflight.ts";
import { diffOf, previewOf } from "./preview.ts";
import { restoredTimes } from "./times.ts";

/** A restore goes back to before one entry, or reverts some entries. `exact` also reverts changes from outside. */
export type Goal = { thread: string } & ({ to: number; exact: boolean } | { without: number[] });

interface Prepared {
  plan: Plan;
  preview: FilesPreview;
  present: string;
  /** Applies the ignore rules of the point, whether or not snapshots obey them. */
  isIgnored: PlanInput["wasIgnored"];
}

/** The conversation's own steps, and the paths among them that a snapshot may have passed over. */
function ownWork(trees: Trees, entries: JournalEntry[], exact: boolean): { own: Steps; recordedPaths: string[] } {
  try {
    const recordedPaths = entries.flatMap((entry) => [...trees.steps(entry).keys()]);
    return { own: collectSteps(trees, entries), recordedPaths };
  } catch (error) {
    // An exact restore needs only the point, so damage to later entries must not stop it.
    if (exact && error instanceof DamagedStore) return { own: new Map(), recordedPaths: [] };
    throw error;
  }
}

async function prepare(store: Store, workspace: Workspace, job: Job, goal: Goal): Promise<Prepared> {
  await closeAbandonedEntries(store, workspace, job);
  const journal = new Journal(store, goal.thread);
  const entries = journal
    .entries()
    .filter(({ sequence }) => ("to" in goal ? sequence >= goal.to : goal.without.includes(sequence)));
  const [first] = entries;
  if (!first?.before || ("to" in goal && first.sequence !== goal.to))
    throw new UserError("That snapshot has been pruned.");
  const exact = "to" in goal && (goal.exact || first.kind === "manual");
  const damaged = journal.damaged().find((sequence) => sequence > first.sequence);
  if (damaged && "to" in goal && !exact) {
    throw new DamagedStore(
      `${journal.manifestOf(damaged)} is damaged, so the conversation's changes cannot be told from others. Add --all to restore the exact snapshot.`,
    );
  }

  const { trees } = store;
  const point = first.before;
  const { root: present } = await capture(store, workspace, job, point);
  const { own, recordedPaths } = ownWork(trees, entries, exact);
  const state = new CurrentState(trees, workspace, present, recordedPaths);
  const steps = exact ? exactSteps(trees, point, first.time, state, own) : own;
  const obeysRules = first.respectGitignore && "to" in goal;
  const ignores = ignoredIn(trees, point, outerRules(workspace));
  const isIgnored = (path: string, isFolder: boolean) => !isOutside(path) && ignores(path, isFolder);
  const wasIgnored = obeysRules ? isIgnored : () => false;
  const plan = planRestore({ trees, point, present: state, steps, wasIgnored });
  return {
    plan,
    present,
    isIgnored,
    preview: previewOf(
      plan,
      entries.flatMap((entry) => entry.unprotected ?? []),
    ),
  };
}

export async function preview(
  store: Store,
  workspace: Workspace,
  job: Job,
  goal: Goal,
  withDiff: boolean,
): Promise<FilesPreview> {
  const prepared = await prepare(store, workspace, job, goal);
  return { ...prepared.preview, diff: withDiff ? diffOf(store.objects, prepared.plan) : undefined };
}

export interface Order {
  thread: string;
  /** The goal is absent when only the conversation is rewound. That still adds an entry, so that it can be undone. */
  goal?: Goal;
  /** The digest of the preview that the person agreed to. If the plan is no longer that one, nothing is done. */
  digest?: string;
  facts: Pick<JournalEntry, "kind" | "rewindId" | "undoes">;
}

export async function restore(
  store: Store,
  workspace: Workspace,
  job: Job,
  { thread, goal, digest, facts }: Order,
): Promise<{ applied: boolean; files: FilesPreview | null }> {
  const journal = new Journal(store, thread);
  const common = { ...facts, time: now(store), respectGitignore: workspace.respectGitignore };
  if (!goal) {
    await tryCloseAbandonedEntries(store, workspace, job);
    journal.add({ ...common, state: "closed" });
    return { applied: true, files: null };
  }
  const { plan, preview: files, present, isIgnored } = await prepare(store, workspace, job, goal);
  if (digest && digest !== files.digest) return { applied: false, files };
  const unlocked = await preflight(store.objects, workspace, job, plan.changes);

  const steps = store.trees.writeSteps(new Map([...plan.changes].map(([path, change]) => [path, [change]])));
  store.write(store.path(OPEN_FOLDER, thread), "");
  const extent = { point: "to" in goal ? goal.to : undefined, changed: plan.changes.size };
  const entry = journal.add({ ...common, ...extent, state: "open", before: present, ...steps, unlocked });
  try {
    applyChanges(store.objects, workspace.root, plan.changes, unlocked, restoredTimes(isIgnored), job);
  } catch (error) {
    // If the disk is too full to close the entry, the next use of the store closes it.
    await closeAbandonedEntries(store, workspace, job).catch(() => {});
    throw new UserError(
      `${messageOf(error)} The ${facts.kind} stopped partway. Run it again to finish${facts.kind === "restore" ? ", or `codex rewind undo` to go back" : ""}.`,
    );
  }
  await closeRestore(store, workspace, job, entry, "closed");
  unmark(workspace, thread);
  return { applied: true, files };
}
