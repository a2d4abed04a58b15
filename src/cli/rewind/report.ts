// A restore's plan or result, as text and as JSON. What stays is named in full, and only what is routine is cut short.

import { plural } from "../../host/plural.ts";
import { describeRestored, groupByCause, type RestoreSelection } from "../../host/rewind-wording.ts";
import type { FilesPreview, RewindPreview } from "../../protocol/rewind.ts";
import { print, type RewindCall } from "./shared.ts";

interface Intent {
  isUndo: boolean;
  selection: RestoreSelection;
}

const PATHS_SHOWN = 30;

const row = (label: string, text: string): string => `  ${label.padEnd(12)}${text.replaceAll("\n", "\\n")}`;

function pathRows(label: string, paths: string[], limit = PATHS_SHOWN): string[] {
  const more = paths.length > limit ? [`and ${paths.length - limit} more`] : [];
  return [...paths.slice(0, limit), ...more].map((text) => row(label, text));
}

function changeRows(files: FilesPreview): string[] {
  const deleted = new Set(files.deleted);
  return groupByCause(files).flatMap(({ cause, paths }, index) => {
    const { restored = [], gone = [] } = Object.groupBy(paths, (path) => (deleted.has(path) ? "gone" : "restored"));
    const heading = cause || (index > 0 ? "other changes" : "");
    return [...(heading ? [` ${heading}:`] : []), ...pathRows("restored", restored), ...pathRows("deleted", gone)];
  });
}

function gitRows({ git }: FilesPreview, selection: RestoreSelection): string[] {
  if (selection.git === false) return ["Git stays as it is."];
  if (git?.declined) return [`Git stays as it is. ${git.declined}`];
  return git ? ["Git:", ...git.actions.map((action) => `  ${action}`)] : [];
}

function stayingRows(files: FilesPreview, { except = [] }: RestoreSelection, limit: number): string[] {
  const group = (heading: string, label: string, paths: string[], most = limit) =>
    paths.length > 0 ? [heading, ...pathRows(label, paths, most)] : [];
  return [
    ...group("Changed from outside this conversation, or moved in:", "kept", files.kept, PATHS_SHOWN),
    ...group("Left as it is, because a change from outside is in the way:", "conflict", files.conflicts),
    ...group("Cannot be restored:", "no snapshot", files.unprotected),
    ...group("Ignored, and restored only with --also PATH:", "overwritten", files.overwritten),
    ...group("Ignored, or a repository, so not deleted:", "left behind", files.leftBehind),
    ...group("No longer ignored, so `git add -A` would take:", "unignored", files.unignored),
    ...group("As you asked:", "left out", except),
    ...files.warnings,
  ];
}

/** `limit` is how many paths of each kind that stays are named. */
export function describePlan(
  { files, conversation, commands }: RewindPreview,
  { isUndo, selection }: Intent,
  limit = PATHS_SHOWN,
): string[] {
  const turns = conversation && plural(conversation.turnIds.length, "turn");
  const lines = turns ? [`Conversation: ${turns} ${isUndo ? "brought back" : "removed"}`] : [];
  if (!files) return lines;
  return [
    ...lines,
    `Files: ${describeRestored(files)}`,
    ...pathRows("stopped", commands),
    ...pathRows("folder", files.folders),
    ...changeRows(files),
    ...gitRows(files, selection),
    ...stayingRows(files, selection, limit),
  ];
}

/** The first four lists are always there, and the rest only when they have something to say. */
function planAsJson(files: FilesPreview | null, selection: RestoreSelection): object {
  const { restored = [], deleted = [], kept = [], conflicts = [], git } = files ?? {};
  const rare = (["unprotected", "overwritten", "leftBehind", "unignored", "warnings"] as const).flatMap((name) =>
    files?.[name].length ? [[name, files[name]]] : [],
  );
  const gitPart = git && selection.git !== false ? { git } : {};
  return { restored, deleted, kept, conflicts, ...Object.fromEntries(rare), ...gitPart };
}

export function printPlan(call: RewindCall, preview: RewindPreview, intent: Intent, closing: string): void {
  const lines = describePlan(preview, intent, Number.POSITIVE_INFINITY);
  print(call, planAsJson(preview.files, intent.selection), [...lines, closing]);
}
