// Captures the present, and works out what a restore would do to it.
import { UserError } from "../../host/errors.ts";
import type { FilesPreview } from "../../protocol/rewind.ts";
import { capture } from "../capture/capture.ts";
import { CurrentState } from "../capture/current-state.ts";
import { type IgnoreTest, ignoreTest } from "../capture/ignore.ts";
import { closeAbandonedEntries } from "../capture/points.ts";
import { type GitPlan, planGit } from "../git/plan.ts";
import { foldersAbove, shownPath } from "../names.ts";
import { Journal, type JournalEntry } from "../store/journal.ts";
import { DamagedStore } from "../store/objects.ts";
import { followedPaths, type Segment, segmentsOf, stepsOf } from "../store/segments.ts";
import type { Job, Store } from "../store/store.ts";
import type { Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import { addUnseenWork, clonedRepositories, madeUnseen, unignoredBy } from "./beyond-snapshots.ts";
import { addToChains, type Chains, netChangeOf } from "./chains.ts";
import type { Goal, Selection } from "./goal.ts";
import { changeOfHunk } from "./merge.ts";
import { exactChains, type Plan, planRestore } from "./plan.ts";
import { previewOf } from "./preview.ts";

export interface Prepared {
  plan: Plan;
  git: GitPlan | undefined;
  preview: FilesPreview;
  present: string;
  /** Applies the ignore rules of the point, whether or not snapshots obey them. */
  isIgnored: IgnoreTest;
}

/** The entries that the goal takes back, oldest first. */
function entriesOf(store: Store, goal: Goal): [JournalEntry, ...JournalEntry[]] {
  const journal = new Journal(store, goal.thread);
  const [first, ...later] = journal
    .entries()
    .filter(({ sequence }) => ("to" in goal ? sequence >= goal.to : goal.without.includes(sequence)));
  if (!first || ("to" in goal && first.sequence !== goal.to)) throw new UserError("That snapshot has been pruned.");
  const damaged = journal.damaged().find((sequence) => sequence > first.sequence);
  if (damaged && "to" in goal && !goal.exact && first.kind !== "manual") {
    throw new DamagedStore(
      `${journal.manifestOf(damaged)} is damaged, so the conversation's changes cannot be told from others. Add --all to restore the exact snapshot.`,
    );
  }
  return [first, ...later];
}

function segmentsIn(trees: Trees, entry: JournalEntry, exact: boolean): Segment[] {
  try {
    return segmentsOf(trees, entry);
  } catch (error) {
    // An exact restore needs only the point, so damage to what came after must not stop it.
    if (exact && error instanceof DamagedStore) return [];
    throw error;
  }
}

function fromStep(segments: Segment[], step: number): Segment[] {
  const count = stepsOf(segments).length;
  if (step >= 1 && step <= count) return segments.filter((segment) => segment.step >= step);
  throw new UserError(`That turn has no step ${step}: it has ${count}. \`codex rewind list --steps\` shows them.`);
}

/** Returns a test of whether a path is one of `paths`, or lies under one. */
function under(paths: string[] = []): (path: string) => boolean {
  const set = new Set(paths);
  return (path) => set.size > 0 && ["", ...foldersAbove(path), path].some((each) => set.has(each));
}

/** A path that the conversation did not change is more likely a slip than a wish to do nothing. */
function requireKnown({ only = [], except = [], also = [] }: Selection, known: string[]): void {
  const named = [...only, ...except, ...also];
  const all = new Set(named.length > 0 ? known.flatMap((path) => ["", ...foldersAbove(path), path]) : []);
  const unknown = named.find((path) => !all.has(path));
  if (unknown !== undefined) throw new UserError(`There is no change to take back at ${shownPath(unknown) || "."}.`);
}

export async function prepare(store: Store, workspace: Workspace, job: Job, goal: Goal): Promise<Prepared> {
  await closeAbandonedEntries(store, workspace, job);
  const { trees, objects } = store;
  const entries = entriesOf(store, goal);
  const [first] = entries;
  const { step, ...selection }: Selection & { step?: number } = "to" in goal ? goal : {};
  const exact = "to" in goal && (goal.exact || first.kind === "manual");
  const [ofFirst = [], ...ofLater] = entries.map((entry) => segmentsIn(trees, entry, exact));
  const segments = [...(step === undefined ? ofFirst : fromStep(ofFirst, step)), ...ofLater.flat()];
  const own = addToChains(
    new Map(),
    segments.flatMap(({ changes }) => changes),
  );

  // A turn that wrote nothing may have no snapshot. The next that there is stands in for it.
  const snapshot = step === undefined ? entries.find(({ before }) => before)?.before : segments[0]?.before;
  const { root: present } = await capture(store, workspace, job, snapshot, (path) => !own.has(path));
  const point = snapshot ?? present;
  const state = new CurrentState(trees, workspace, present, [...ofFirst, ...ofLater.flat()].flatMap(followedPaths));
  const all = exact ? exactChains(trees, point, first.time, state, own) : own;

  const { hunk, only = hunk && [hunk.path] } = selection;
  const isAsked = only ? under(only) : () => true;
  const isLeftOut = under(selection.except);
  const cloned = clonedRepositories(trees, workspace, point, all);
  const isInClone = under(cloned);
  const leftBehind = [...cloned, ...madeUnseen(workspace, all).filter((path) => !isInClone(path))];
  const isChosen = under([...(only ?? []), ...(selection.also ?? [])]);
  const unseen = addUnseenWork(all, segments, state, isChosen);
  requireKnown({ ...selection, only }, [...all.keys(), ...unseen.overwritten, ...unseen.unprotected]);

  // The folders that were made for a chosen file go with it, if that leaves them empty.
  const foldersOfAsked = new Set(only?.flatMap(foldersAbove));
  const isWanted = (path: string) =>
    (isAsked(path) || foldersOfAsked.has(path)) && !isLeftOut(path) && (!isInClone(path) || isNamedInClone(path));
  const isNamedInClone = under(only?.filter((path) => isInClone(path) && !cloned.includes(path)));
  const chains: Chains = hunk
    ? new Map([[hunk.path, [changeOfHunk(objects, netChangeOf(objects, own.get(hunk.path) ?? []), hunk.header)]]])
    : new Map([...all].filter(([path]) => isWanted(path)));

  const isIgnored = ignoreTest(objects, workspace, (path) => trees.at(point, path));
  const wasIgnored = first.respectGitignore && "to" in goal ? isIgnored : () => false;
  const plan = planRestore({ trees, point, present: state, chains, wasIgnored });
  plan.kept = hunk ? [] : plan.kept.filter((path) => isAsked(path) && !isInClone(path));
  const gitChanges = only || selection.leavesGit ? [] : segments.flatMap(({ git }) => git ?? []);
  const git = gitChanges.length > 0 ? planGit(workspace, gitChanges) : undefined;
  const preview = previewOf(plan, segments, git, {
    overwritten: unseen.overwritten.filter(isAsked),
    unprotected: unseen.unprotected.filter(isAsked),
    leftBehind: leftBehind.filter(isAsked),
    unignored: unignoredBy(trees, workspace, state, plan.changes),
    ignoresNearlyAll: entries.some(({ ignoresNearlyAll }) => ignoresNearlyAll),
  });
  return { plan, git, preview, present, isIgnored };
}
