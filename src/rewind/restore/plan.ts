// Works out what a restore would do from listings and steps alone. It touches nothing in the workspace.

import type { CurrentState } from "../capture/current-state.ts";
import type { IgnoreTest } from "../capture/ignore.ts";
import { movedInTest } from "../capture/moved-in.ts";
import { childOf, foldersAbove } from "../names.ts";
import { type Change, isLeaf, isSameNode } from "../store/nodes.ts";
import type { Trees } from "../store/trees.ts";
import { addToChains, type Chains, CONFLICT, revertChain } from "./chains.ts";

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
  /** The changes to revert. */
  chains: Chains;
  wasIgnored: IgnoreTest;
}

/** The changes from the point straight to the present. What no snapshot saw goes back to where the `own` chains began. */
export function exactChains(trees: Trees, point: string, time: number, present: CurrentState, own: Chains): Chains {
  const isMovedIn = movedInTest(trees, point, time);
  const difference = [...trees.diff(point, present.root)];
  const chains = addToChains(
    new Map(),
    difference.filter(([, { from, to }]) => from || to?.kind !== "file" || !isMovedIn(to)),
  );
  for (const [path, [first]] of own) {
    const was = trees.at(point, path);
    const wasMovedIn = !was && first?.from?.kind === "file" && isMovedIn(first.from);
    if (first && (was?.kind === "unseen" || wasMovedIn || present.isBeyondSnapshot(path)))
      chains.set(path, [{ from: was && was.kind !== "unseen" ? was : first.from, to: present.at(path) }]);
  }
  return chains;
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
  for (const [path, chain] of input.chains) {
    const from = present.at(path);
    const to = revertChain(trees.objects, from, chain);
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
