// Changes as diffs, in Git's format.
import { headerName, unifiedDiff } from "../../patch/diff.ts";
import { byPath, isOutside, shownPath } from "../names.ts";
import { type Change, changesLeaf, type FileNode, isLeaf, type Node } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";

const MAX_COMPARED_BYTES = 4 * 2 ** 20;

/** Returns undefined for content that is not text, or is too long to compare. */
export function comparableContent(objects: Objects, file: FileNode): Buffer | undefined {
  const content = file.size > MAX_COMPARED_BYTES ? undefined : objects.read(file.object);
  return content?.includes(0) ? undefined : content;
}

export function textOf(objects: Objects, node: Node | undefined): string | undefined {
  if (node?.kind === "link") return shownPath(node.target);
  return node?.kind === "file" ? comparableContent(objects, node)?.toString() : "";
}

export function hunksOf(objects: Objects, { from, to }: Change): string | undefined {
  const before = textOf(objects, from);
  const after = before === undefined ? undefined : textOf(objects, to);
  return before === undefined || after === undefined ? undefined : unifiedDiff(before, after);
}

function modeOf(node: Node | undefined): string | undefined {
  return node?.kind === "file" ? (0o100000 | node.mode).toString(8) : node?.kind === "link" ? "120000" : undefined;
}

function modeLines({ from, to }: Change): string {
  const before = modeOf(from);
  const after = modeOf(to);
  if (!before || !after) return before ? `deleted file mode ${before}\n` : `new file mode ${after}\n`;
  return before === after ? "" : `old mode ${before}\nnew mode ${after}\n`;
}

/** Without `hunks`, the diff says only that the files differ. */
export function fileDiff(path: string, change: Change, hunks: string | undefined): string {
  const nameOn = (side: string) => headerName(isOutside(path) ? shownPath(path) : `${side}/${shownPath(path)}`);
  const header = `diff --git ${nameOn("a")} ${nameOn("b")}\n${modeLines(change)}`;
  const before = isLeaf(change.from) ? nameOn("a") : "/dev/null";
  const after = isLeaf(change.to) ? nameOn("b") : "/dev/null";
  if (hunks === undefined) return `${header}Binary files ${before} and ${after} differ\n`;
  return `${header}--- ${before}\n+++ ${after}\n${hunks}`;
}

export function diffOf(objects: Objects, changes: Iterable<[string, Change]>): string {
  const files = [...changes].filter(([, change]) => changesLeaf(change)).sort(byPath);
  return files.map(([path, change]) => fileDiff(path, change, hunksOf(objects, change))).join("");
}
