// A plan as a person is shown it.
import type { FilesPreview } from "../../protocol/rewind.ts";
import type { GitPlan } from "../git/plan.ts";
import { byPath, shownPath } from "../names.ts";
import { RESTORE_CAUSE } from "../store/journal.ts";
import { type Change, changesLeaf, isLeaf, signature } from "../store/nodes.ts";
import type { Segment } from "../store/segments.ts";
import { NEARLY_ALL_IGNORED } from "../workspace.ts";
import type { Plan } from "./plan.ts";

/** What the restore cannot, or will not, put back. */
interface Remainder extends Record<"overwritten" | "unprotected" | "leftBehind" | "unignored", string[]> {
  ignoresNearlyAll: boolean;
}

const shown = (paths: string[]): string[] => [...new Set(paths)].sort().map(shownPath);

/** The groups come in the order in which their causes first acted. */
function groupByCause(paths: string[], segments: Segment[]): FilesPreview["causes"] {
  const causes = new Map<string, string>();
  // What a restore changed keeps the cause that it had before, or else has none.
  const byRestores = segments.filter(({ cause }) => cause === RESTORE_CAUSE);
  const others = segments.filter(({ cause }) => cause !== RESTORE_CAUSE);
  for (const { cause, changes, unseen } of [...byRestores, ...others]) {
    for (const [path] of [...unseen, ...changes]) causes.set(path, cause);
  }
  const groups = Map.groupBy(paths, (path) => causes.get(path) ?? "changed outside this conversation");
  groups.delete(RESTORE_CAUSE);
  const order = [...new Set([...segments.map(({ cause }) => cause), ...groups.keys()])];
  return order.flatMap((cause) => (groups.has(cause) ? { cause, paths: shown(groups.get(cause) ?? []) } : []));
}

export function previewOf(plan: Plan, segments: Segment[], git: GitPlan | undefined, rest: Remainder): FilesPreview {
  const changes = [...plan.changes].sort(byPath);
  const paths = (wanted: (change: Change) => boolean) =>
    changes.flatMap(([path, change]) => (wanted(change) ? path : []));
  const effects = changes.map(([path, { from, to }]) => [path, signature(from), signature(to)]);
  return {
    restored: shown(paths(({ to }) => isLeaf(to))),
    deleted: shown(paths(({ from, to }) => isLeaf(from) && !isLeaf(to))),
    folders: shown(paths((change) => !changesLeaf(change))),
    kept: shown(plan.kept),
    conflicts: shown(plan.conflicts),
    unprotected: shown(rest.unprotected),
    overwritten: shown(rest.overwritten),
    leftBehind: shown(rest.leftBehind),
    unignored: shown(rest.unignored),
    causes: groupByCause(paths(changesLeaf), segments),
    git: git ? { actions: git.lines, declined: git.declined } : null,
    warnings: rest.ignoresNearlyAll ? [NEARLY_ALL_IGNORED] : [],
    digest: Bun.SHA256.hash(JSON.stringify([effects, git?.change]), "hex"),
  };
}
