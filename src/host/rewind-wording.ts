// The words in which every front end tells of a turn's changes, and of what a restore leaves.
import type { ChangeCounts } from "../protocol/items.ts";
import type { FilesPreview, RestoreChoice } from "../protocol/rewind.ts";
import { plural } from "./plural.ts";

const NAMES_SHOWN = 5;

/** Lists the first few paths on one line, and counts the rest. */
export function listPaths(paths: string[], limit = NAMES_SHOWN): string {
  const names = paths.slice(0, limit).join(", ").replaceAll("\n", "\\n");
  return paths.length > limit ? `${names} and ${paths.length - limit} more` : names;
}

export function describeChanged({ files, added, removed, isPartial }: ChangeCounts): string {
  return `${plural(files, "file")} changed (${isPartial ? "at least " : ""}+${added} -${removed})`;
}

export const describeRestored = ({ restored, deleted }: FilesPreview): string =>
  `${restored.length} restored, ${deleted.length} deleted`;

/** What the person has left out of a restore, or added to it. */
export type RestoreSelection = Pick<RestoreChoice, "except" | "also" | "git">;

/** One sentence for each kind of thing that a restore does not put back. A surprise is one that may need attention. */
export function leftovers(files: FilesPreview, selection: RestoreSelection): { text: string; isSurprise: boolean }[] {
  const named = (why: string, paths: string[] = []) => (paths.length > 0 ? [`${why}: ${listPaths(paths)}`] : []);
  const surprises = [
    ...named("Not restored, because a change from outside is in the way", files.conflicts),
    ...named("Not restored, because there is no snapshot", files.unprotected),
    ...named("Ignored, and left as a command overwrote it", files.overwritten),
    ...named("No longer ignored, so `git add -A` would take", files.unignored),
    ...(files.git?.declined && selection.git !== false ? [`Git stays as it is. ${files.git.declined}`] : []),
    ...files.warnings,
  ];
  const expected = [
    ...named("Made by the conversation, and left behind", files.leftBehind),
    ...named("Changes from outside stay in", files.kept),
    ...named("Left out", selection.except),
    ...(selection.git === false ? ["Git stays as it is."] : []),
  ];
  return [
    ...surprises.map((text) => ({ text, isSurprise: true })),
    ...expected.map((text) => ({ text, isSurprise: false })),
  ];
}

/** The changed folders, less those that a restored or deleted file in them accounts for. */
export function foldersToName({ folders, restored, deleted }: FilesPreview): string[] {
  const parents = new Set<string>();
  for (const path of [...restored, ...deleted])
    for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) parents.add(path.slice(0, end));
  return folders.filter((folder) => !parents.has(folder));
}

/** The restored and deleted files by cause. Files that have none, as in an undo, come last under an empty cause. */
export function groupByCause({ causes, restored, deleted }: FilesPreview): FilesPreview["causes"] {
  const caused = new Set(causes.flatMap(({ paths }) => paths));
  const rest = [...deleted, ...restored].filter((path) => !caused.has(path));
  return [...causes, { cause: "", paths: rest }].filter(({ paths }) => paths.length > 0);
}
