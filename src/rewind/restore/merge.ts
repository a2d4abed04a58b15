// Takes one change out of a text file that someone has edited since.
import { UserError } from "../../host/errors.ts";
import type { Change, FileNode } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import { comparableContent, hunksOf } from "./diff.ts";

/** The lines keep their endings and are read as Latin-1, so that any encoding and line ending survives. */
function linesOf(objects: Objects, file: FileNode): string[] | undefined {
  const content = comparableContent(objects, file);
  return content && (content.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []);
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

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** The part of a change that one hunk of its diff shows. */
export function changeOfHunk(objects: Objects, change: Change, header: string): Change {
  const [numbers, oldLine, oldCount = 1, newLine, newCount = 1] = header.match(HUNK_HEADER) ?? [];
  if (!numbers || !hunksOf(objects, change)?.split("\n").includes(numbers)) {
    throw new UserError("That hunk is no longer in the turn's diff. Look at the diff again.");
  }
  const { from, to } = change;
  // The diff of a link, or of a file that was made or removed, is one hunk.
  if (from?.kind !== "file" || to?.kind !== "file") return change;
  // An empty range is numbered by the line before it.
  const indexOf = (line: unknown, count: unknown) => Number(line) - (Number(count) > 0 ? 1 : 0);
  const oldStart = indexOf(oldLine, oldCount);
  const newStart = indexOf(newLine, newCount);
  const lines = linesOf(objects, to) ?? [];
  const oldLines = linesOf(objects, from)?.slice(oldStart, oldStart + Number(oldCount)) ?? [];
  const text = [...lines.slice(0, newStart), ...oldLines, ...lines.slice(newStart + Number(newCount))].join("");
  const content = Buffer.from(text, "latin1");
  return { from: { ...to, object: objects.put(content), size: content.length }, to };
}
