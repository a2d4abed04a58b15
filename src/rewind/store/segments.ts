// What a journal entry did, as a list of segments. A segment is the conversation's own part of what changed between two
// captures. A step is one segment, or several where its calls overlap.
import * as v from "valibot";
import { GitChange } from "../git/state.ts";
import { isOutside, shownPath } from "../names.ts";
import type { Manifest } from "./journal.ts";
import { Change, changesLeaf, ObjectId, StoredPath } from "./nodes.ts";
import type { Trees } from "./trees.ts";
import { segmentsOfVersion1 } from "./version-1.ts";

const Changes = v.array(v.tuple([StoredPath, Change]));

export type Segment = v.InferOutput<typeof Segment>;
export const Segment = v.object({
  step: v.number(),
  /** A phrase for the person, such as "patched". */
  cause: v.string(),
  /** The snapshot at the start of the segment. */
  before: ObjectId,
  /** This is set if the paths are followed even where snapshots do not look, as those of a patch or a restore are. */
  followsPaths: v.boolean(),
  changes: Changes,
  /** What was overwritten or deleted where snapshots do not look. `from` is unseen if its content was not kept. */
  unseen: Changes,
  git: v.optional(GitChange),
});

const Segments = v.array(Segment);

export function segmentsOf(trees: Trees, entry: Manifest): Segment[] {
  if (entry.version === 1) return segmentsOfVersion1(trees, entry);
  return entry.segments ? trees.parse(entry.segments, Segments) : [];
}

export function storeSegments(trees: Trees, segments: Segment[]): string | undefined {
  return segments.length > 0 ? trees.objects.put(JSON.stringify(segments)) : undefined;
}

/** The paths that a restore must read for itself, because the workspace's snapshot may pass them over. */
export function followedPaths({ changes, unseen, followsPaths }: Segment): string[] {
  const followed = changes.filter(([path, { to }]) => to?.kind !== "unseen" && (followsPaths || isOutside(path)));
  return [...followed, ...unseen.filter(([, { from }]) => from?.kind === "file")].map(([path]) => path);
}

/** The files that a segment changed, or its folders if it changed no file. Ignored files that it made do not count. */
function pathsOf({ changes, unseen }: Segment): string[] {
  const files = [...changes.filter(([, change]) => changesLeaf(change)), ...unseen];
  const listed = files.length > 0 ? files : changes.filter(([, { from, to }]) => from || to?.kind !== "unseen");
  return listed.map(([path]) => path);
}

const hasEffect = (segment: Segment): boolean => segment.git !== undefined || pathsOf(segment).length > 0;

/** Numbers the steps that changed something from 1. Any other step goes with the next that did. */
export function numberSteps(segments: Segment[]): Segment[] {
  let number = 1;
  return [...Map.groupBy(segments, ({ step }) => step).values()].flatMap((ofStep) => {
    const numbered = ofStep.map((segment) => ({ ...segment, step: number }));
    if (ofStep.some(hasEffect)) number++;
    return numbered;
  });
}

export function stepsOf(segments: Segment[]): { number: number; cause: string; paths: string[] }[] {
  return [...Map.groupBy(segments.filter(hasEffect), ({ step }) => step)].map(([number, ofStep]) => ({
    number,
    cause: [...new Set(ofStep.map(({ cause }) => cause))].join(", and "),
    paths: [...new Set(ofStep.flatMap(pathsOf))].sort().map(shownPath),
  }));
}
