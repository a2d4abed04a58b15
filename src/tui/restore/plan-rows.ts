// A restore's plan as rows. When room is short every list is cut alike, so that no long list hides another.

import { describeRestored, foldersToName, groupByCause, type RestoreSelection } from "../../host/rewind-wording.ts";
import type { RewindPreview } from "../../protocol/rewind.ts";
import { oneLine, pad, truncate, wrapAfter } from "../text.ts";
import { type Style, style } from "../theme.ts";

interface PlanLine {
  label: string;
  paint: Style;
  text: string;
  note?: string;
  /** A sentence wraps, where a path is cut. */
  isSentence?: boolean;
}

interface PlanSection {
  heading?: string;
  lines: PlanLine[];
  /** A routine list gets one row, unless the room has no limit. */
  isRoutine?: boolean;
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** What the person might not expect comes first. */
function sectionsOf({ files, commands }: RewindPreview, selection: RestoreSelection): PlanSection[] {
  if (!files) return [];
  const paths = (label: string, paint: Style, texts: string[] = [], note?: string): PlanSection => ({
    lines: texts.map((text) => ({ label, paint, text, note })),
  });
  const sentences = (label: string, paint: Style, texts: string[] = []): PlanSection => ({
    lines: texts.map((text) => ({ label, paint, text, isSentence: true })),
  });
  const git = () => {
    if (selection.git === false) return sentences("git", style.accent, ["Stays as it is."]);
    if (files.git?.declined) return sentences("git", style.warning, [`Stays as it is. ${files.git.declined}`]);
    return sentences("git", style.success, files.git?.actions.length ? [files.git.actions.join(". ")] : []);
  };
  const deleted = new Set(files.deleted);
  const changes = groupByCause(files).map(({ cause, paths }, index) => ({
    heading: capitalized(cause || (index > 0 ? "other changes" : "")),
    lines: paths.map((text) =>
      deleted.has(text)
        ? { label: "delete", paint: style.error, text }
        : { label: "restore", paint: style.success, text },
    ),
  }));
  return [
    paths("stop", style.warning, commands, "still running"),
    sentences("warning", style.warning, files.warnings),
    paths("conflict", style.warning, files.conflicts, "changed from outside too; left as it is"),
    paths("no snapshot", style.warning, files.unprotected, "cannot be restored"),
    paths("overwritten", style.warning, files.overwritten, "ignored; stays unless you choose it"),
    paths("unignored", style.warning, files.unignored, "stays, and git add -A would take it"),
    { ...paths("leave", style.accent, files.leftBehind, "ignored, or a repository"), isRoutine: true },
    paths("keep", style.accent, files.kept, "its change from outside stays"),
    paths("left out", style.accent, selection.except),
    git(),
    paths("folder", style.dim, foldersToName(files)),
    ...changes,
  ].filter(({ lines }) => lines.length > 0);
}

/** Returns the function that draws the plan in at most `room` rows. */
export function planRows(
  preview: RewindPreview,
  selection: RestoreSelection,
): (width: number, room: number) => string[] {
  const sections = sectionsOf(preview, selection);
  const column = sections.flatMap(({ lines }) => lines).reduce((most, { label }) => Math.max(most, label.length), 0);

  function draw(width: number, most: number): string[] {
    const rows = sections.flatMap(({ heading, lines, isRoutine }) => {
      const limit = isRoutine && Number.isFinite(most) ? 1 : most;
      return [
        ...(heading ? [style.dim(truncate(oneLine(heading), width))] : []),
        ...lines.slice(0, limit).flatMap(({ label, paint, text, note, isSentence }, index) => {
          const marker = `  ${paint(pad(label, column + 2))}`;
          const more = index === limit - 1 && lines.length > limit ? ` and ${lines.length - limit} more` : "";
          if (isSentence) return wrapAfter(marker, oneLine(text) + more, width);
          const row = truncate(marker + oneLine(text), width - more.length) + more;
          return truncate(note ? row + style.dim(` (${note})`) : row, width);
        }),
      ];
    });
    return preview.files ? [describeRestored(preview.files), ...rows] : [];
  }

  return (width, room) => {
    let limit = room;
    let rows = draw(width, limit);
    while (rows.length > room && limit > 1) rows = draw(width, --limit);
    if (rows.length <= room) return rows;
    return [...rows.slice(0, Math.max(1, room - 1)), style.dim("  and more, listed with the diff")];
  };
}
