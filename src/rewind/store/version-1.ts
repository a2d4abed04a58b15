// Reads the entries of format 1, which knew no steps: a turn had one snapshot before it and one after.
import * as v from "valibot";
import { movedInTest } from "../capture/moved-in.ts";
import { isOutside, toBytePath } from "../names.ts";
import { type Manifest, RESTORE_CAUSE } from "./journal.ts";
import { Change, IGNORED_NODE, StoredPath } from "./nodes.ts";
import type { Trees } from "./trees.ts";

type Changes = [path: string, change: Change][];

const changesByPath = (areOutside: boolean) => {
  const isOnItsSide = v.check((path: string) => isOutside(path) === areOutside);
  return v.array(v.tuple([v.pipe(StoredPath, isOnItsSide), v.array(Change)]));
};

/** `steps` and `outside` list what a restore did, or the paths where a turn's work is not the snapshots' difference. */
export function segmentsOfVersion1(trees: Trees, entry: Manifest) {
  const { kind, time, before, after, steps, outside, unprotected = [] } = entry;
  if (!before) return [];
  const listed = new Map([
    ...(steps ? trees.parse(steps, changesByPath(false)) : []),
    ...(outside ? trees.parse(outside, changesByPath(true)) : []),
  ]);
  const isRestore = kind === "restore" || kind === "undo";
  const isMovedIn = movedInTest(trees, before, isRestore ? 0 : time);
  const segment = (changes: Changes, followsPaths: boolean, unseen: Changes) => ({
    step: 1,
    cause: isRestore ? RESTORE_CAUSE : "changed during the turn",
    before,
    followsPaths,
    changes: changes.filter(([, { from, to }]) => from || to?.kind !== "file" || !isMovedIn(to)),
    unseen,
  });
  const exceptions = [...listed].flatMap(([path, changes]): Changes => changes.map((change) => [path, change]));
  const difference = isRestore || !after ? [] : [...trees.diff(before, after)].filter(([path]) => !listed.has(path));
  const lost: Changes = unprotected.map((path) => [toBytePath(path), { from: IGNORED_NODE }]);
  return [segment(exceptions, true, lost), segment(difference, false, [])];
}
