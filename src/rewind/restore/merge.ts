// Takes one change out of a text file that someone has edited since.
import type { FileNode } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";

const MAX_MERGE_BYTES = 4 * 2 ** 20;

/** The lines keep their endings and are read as Latin-1, so that any encoding and line ending survives. */
function linesOf(objects: Objects, file: FileNode): string[] | undefined {
  if (file.size > MAX_MERGE_BYTES) return undefined;
  const text = objects.read(file.object).toString("latin1");
  return text.includes("\0") ? undefined : (text.match(/[^\n]*\n|[^\n]+/g) ?? []);
}

/** Lines that take the place of the base's from `start` up to `end`. */
interface Edit {
  start: number;
  end: number;
  text: string;
}

function editsOf(base: string[], edited: string[]): Edit[] {
  const edits: Edit[] = [];
  let at = 0;
  for (const { value, added, removed } of Bun.diff.arrays(base, edited)) {
    const next = added ? at : at + value.length;
    if (added || removed) {
      const { start = at, text = "" } = (edits.at(-1)?.end === at && edits.pop()) || {};
      edits.push({ start, end: next, text: added ? text + value.join("") : text });
    }
    at = next;
  }
  return edits;
}

/** As in Git, two edits conflict if they overlap or touch, unless they are the same edit. */
function mergeLines(base: string[], ours: string[], theirs: string[]): string | undefined {
  const edits = [...editsOf(base, ours), ...editsOf(base, theirs)].sort((a, b) => a.start - b.start);
  let merged = "";
  let last: Edit | undefined;
  for (const edit of edits) {
    if (Bun.deepEquals(edit, last)) continue;
    if (last && edit.start <= last.end) return undefined;
    merged += base.slice(last?.end, edit.start).join("") + edit.text;
    last = edit;
  }
  return merged + base.slice(last?.end).join("");
}

function mergeContent(objects: Objects, present: FileNode, from: FileNode, to: FileNode): FileNode | undefined {
  if (present.object === to.object) return from;
  if (present.object === from.object || from.object === to.object) return present;
  const [ours, base, theirs] = [present, to, from].map((file) => linesOf(objects, file));
  if (!ours || !base || !theirs) return undefined;
  const merged = mergeLines(base, ours, theirs);
  if (merged === undefined) return undefined;
  const content = Buffer.from(merged, "latin1");
  return { ...present, object: objects.put(content), size: content.length, mtime: Date.now() };
}

/** The present file without the change `from` → `to`, or undefined on a conflict. */
export function unmerge(objects: Objects, present: FileNode, from: FileNode, to: FileNode): FileNode | undefined {
  const merged = mergeContent(objects, present, from, to);
  return merged && { ...merged, mode: present.mode === to.mode ? from.mode : present.mode };
}
