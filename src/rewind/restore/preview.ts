// A plan as a person is shown it.
import { unifiedDiff } from "../../patch/diff.ts";
import type { FilesPreview } from "../../protocol/rewind.ts";
import { isOutside, shownPath } from "../names.ts";
import { type Change, isLeaf, type Node, signature } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Plan } from "./plan.ts";

const MAX_DIFF_BYTES = 4 * 2 ** 20;

const sorted = ({ changes }: Plan): [string, Change][] => [...changes].sort(([a], [b]) => (a < b ? -1 : 1));

export function previewOf(plan: Plan, unprotected: string[]): FilesPreview {
  const changes = sorted(plan);
  const paths = (wanted: (change: Change) => boolean) =>
    changes.flatMap(([path, change]) => (wanted(change) ? shownPath(path) : []));
  const effects = changes.map(([path, { from, to }]) => [path, signature(from), signature(to)]);
  return {
    restored: paths(({ to }) => isLeaf(to)),
    deleted: paths(({ from, to }) => isLeaf(from) && !isLeaf(to)),
    folders: paths(({ from, to }) => !isLeaf(from) && !isLeaf(to)),
    kept: plan.kept.toSorted().map(shownPath),
    conflicts: plan.conflicts.toSorted().map(shownPath),
    unprotected: [...new Set(unprotected)].sort(),
    digest: Bun.SHA256.hash(JSON.stringify(effects), "hex"),
  };
}

/** Returns undefined for content that is not text, or is too long to compare. */
function textOf(objects: Objects, node: Node | undefined): string | undefined {
  if (node?.kind === "link") return `(link to ${shownPath(node.target)})\n`;
  if (node?.kind !== "file") return "";
  const content = node.size > MAX_DIFF_BYTES ? undefined : objects.read(node.object);
  return content?.includes(0) ? undefined : content?.toString();
}

function fileDiff(objects: Objects, path: string, { from, to }: Change): string {
  const label = (side: string, node?: Node) => {
    const name = isOutside(path) ? shownPath(path) : `${side}/${shownPath(path)}`;
    if (!isLeaf(node)) return "/dev/null";
    return /["\\\p{Cc}]/u.test(name) ? JSON.stringify(name) : name;
  };
  const before = textOf(objects, from);
  const after = textOf(objects, to);
  const modes = from?.kind === "file" && to?.kind === "file" && from.mode !== to.mode;
  const header = modes ? `old mode ${from.mode.toString(8)}\nnew mode ${to.mode.toString(8)}\n` : "";
  if (before === undefined || after === undefined)
    return `${header}Binary files ${label("a", from)} and ${label("b", to)} differ\n`;
  return `${header}--- ${label("a", from)}\n+++ ${label("b", to)}\n${unifiedDiff(before, after)}`;
}

export function diffOf(objects: Objects, plan: Plan): string {
  const files = sorted(plan).filter(([, { from, to }]) => isLeaf(from) || isLeaf(to));
  return files.map(([path, change]) => fileDiff(objects, path, change)).join("");
}
