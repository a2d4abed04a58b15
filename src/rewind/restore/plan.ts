// Works out what a restore would do from listings and steps alone. It touches nothing in the workspace.

import type { CurrentState } from "../capture/current-state.ts";
import { movedInTest } from "../capture/moved-in.ts";
import { childOf, foldersAbove } from "../names.ts";
import type { JournalEntry } from "../store/journal.ts";
import { type Change, isLeaf, isSameNode, type Node } from "../store/nodes.ts";
import type { Steps, Trees } from "../store/trees.ts";
import { unmerge } from "./merge.ts";

export interface Plan {
  /** The changes that the restore makes. */
  changes: Map<string, Change>;
  /** Files that will differ from the point because of changes from outside. */
  kept: string[];
  /** Files that are left alone because a change from outside conflicts with reverting the conversation's. */
  conflicts: string[];
}

export interface PlanInput {
  trees: Trees;
  /** The root listing of the point. */
  point: string;
  present: CurrentState;
  /** The steps to revert. */
  steps: Steps;
  wasIgnored(path: string, isFolder: boolean): boolean;
}

const CONFLICT = Symbol("clash");

type StepSource = Pick<JournalEntry, "kind" | "time" | "before" | "after" | "steps" | "outside">;

/** Collects each path's changes. Consecutive changes are joined, so a change and its reversal cancel out. */
export function collectSteps(trees: Trees, oldestFirst: StepSource[]): Steps {
  const all: Steps = new Map();
  for (const { kind, time, before, after, steps, outside } of oldestFirst) {
    if (!before || !after) continue;
    const isRestore = kind === "restore" || kind === "undo";
    const seen = isRestore ? [] : [...trees.diff(before, after)].map(([path, change]) => [path, [change]] as const);
    const isMovedIn = movedInTest(trees, before, isRestore ? 0 : time);
    for (const [path, changes] of new Map<string, readonly Change[]>([...seen, ...trees.steps({ steps, outside })])) {
      const chain = all.getOrInsert(path, []);
      for (const change of changes.filter(({ from, to }) => from || to?.kind !== "file" || !isMovedIn(to))) {
        const from = chain.length > 0 && isSameNode(chain.at(-1)?.to, change.from) ? chain.pop()?.from : change.from;
        // Content that no snapshot holds cannot be restored, but later changes to it can be reverted.
        if (from?.kind !== "unseen" && !isSameNode(from, change.to)) chain.push({ from, to: change.to });
      }
    }
  }
  return all;
}

/** The steps from the point straight to the present. What no snapshot saw goes back to where `own` steps began. */
export function exactSteps(trees: Trees, point: string, time: number, present: CurrentState, own: Steps): Steps {
  const steps = collectSteps(trees, [{ kind: "turn", time, before: point, after: present.root }]);
  const isMovedIn = movedInTest(trees, point, time);
  for (const [path, [first]] of own) {
    const was = trees.at(point, path);
    const wasMovedIn = !was && first?.from?.kind === "file" && isMovedIn(first.from);
    if (first && (was?.kind === "unseen" || wasMovedIn || present.isBeyondSnapshot(path)))
      steps.set(path, [{ from: was && was.kind !== "unseen" ? was : first.from, to: present.at(path) }]);
  }
  return steps;
}

function revertChange(
  trees: Trees,
  present: Node | undefined,
  { from, to }: Change,
): Node | undefined | typeof CONFLICT {
  if (isSameNode(present, from)) return present;
  if (present?.kind === "unseen" || to?.kind === "unseen") return isLeaf(from) ? CONFLICT : present;
  if (isSameNode(present, to)) return from;
  if (present?.kind === "folder" && from?.kind === "folder") return present;
  if (present?.kind === "folder" && to?.kind === "folder") return from;
  if (present?.kind === "file" && from?.kind === "file" && to?.kind === "file") {
    return unmerge(trees.objects, present, from, to) ?? CONFLICT;
  }
  return CONFLICT;
}

/** Keeps each folder that would not be empty, and adds the missing parents of restored paths. */
function reconcileFolders(
  { trees, point, present }: PlanInput,
  changes: Map<string, Change>,
  conflicts: Set<string>,
): void {
  const result = (path: string) => (changes.has(path) ? changes.get(path)?.to : present.at(path));
  const abandon = (path: string) => {
    if (isLeaf(result(path))) conflicts.add(path);
    changes.delete(path);
  };
  const paths = [...changes.keys()].sort();
  for (const path of paths.toReversed()) {
    const { from, to } = changes.get(path) ?? {};
    if (from?.kind !== "folder" || to?.kind === "folder") continue;
    if ([...trees.listing(from.object).keys()].some((name) => result(childOf(path, name)))) abandon(path);
  }
  for (const path of paths.filter((each) => changes.get(each)?.to)) {
    const folders = foldersAbove(path);
    if (folders.some((folder) => result(folder) && result(folder)?.kind !== "folder")) abandon(path);
    else {
      for (const folder of folders.filter((each) => !result(each))) {
        const from = present.at(folder);
        const was = trees.at(point, folder);
        if (from?.kind === "folder") changes.delete(folder);
        else
          changes.set(folder, {
            from,
            to: was?.kind === "folder" ? was : { kind: "folder", object: point, mode: 0o755 },
          });
      }
    }
  }
}

export function planRestore(input: PlanInput): Plan {
  const { trees, point, present } = input;
  const changes = new Map<string, Change>();
  const conflicts = new Set<string>();
  for (const [path, steps] of input.steps) {
    const from = present.at(path);
    const to = steps.reduceRight<ReturnType<typeof revertChange>>(
      (node, step) => (node === CONFLICT ? CONFLICT : revertChange(trees, node, step)),
      from,
    );
    if (to === CONFLICT) conflicts.add(path);
    else if (
      !isSameNode(from, to) &&
      (to || present.isBeyondSnapshot(path) || !input.wasIgnored(path, from?.kind === "folder"))
    )
      changes.set(path, { from, to });
  }
  reconcileFolders(input, changes, conflicts);

  const kept = [...new Set([...trees.diff(point, present.root).keys(), ...changes.keys()])].filter((path) => {
    const was = trees.at(point, path);
    const result = changes.has(path) ? changes.get(path)?.to : present.at(path);
    if (conflicts.has(path) || isSameNode(was, result) || was?.kind === "unseen") return false;
    return isLeaf(was) || isLeaf(result) || (result?.kind === "unseen" && ["large", "deep"].includes(result.why));
  });
  return { changes, kept, conflicts: [...conflicts] };
}
