// Takes one change out of a text file that someone has edited since.
import { diff3Merge } from "node-diff3";
import type { FileNode } from "./nodes.ts";
import type { Objects } from "./objects.ts";

const MAX_MERGE_BYTES = 4 * 2 ** 20;

/** With their endings, and one character for each byte, so that any encoding and line ending comes through. */
function linesOf(objects: Objects, file: FileNode): string[] | undefined {
  if (file.size > MAX_MERGE_BYTES) return undefined;
  const text = objects.read(file.object).toString("latin1");
  return text.includes("\0") ? undefined : text.split(/(?<=\n)/);
}

function mergeContent(objects: Objects, present: FileNode, from: FileNode, to: FileNode): FileNode | undefined {
  if (present.object === to.object) return from;
  if (present.object === from.object || from.object === to.object) return present;
  const [ours, base, theirs] = [present, to, from].map((file) => linesOf(objects, file));
  if (!ours || !base || !theirs) return undefined;
  const regions = diff3Merge(ours, base, theirs);
  if (regions.some((region) => region.conflict)) return undefined;
  const content = Buffer.from(regions.flatMap((region) => region.ok ?? []).join(""), "latin1");
  return { ...present, object: objects.put(content), size: content.length, mtime: Date.now() };
}

/** The present file without the change `from` → `to`, or undefined if the two clash. */
export function unmerge(objects: Objects, present: FileNode, from: FileNode, to: FileNode): FileNode | undefined {
  const merged = mergeContent(objects, present, from, to);
  return merged && { ...merged, mode: present.mode === to.mode ? from.mode : present.mode };
}
