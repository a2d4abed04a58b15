// The list of files in an approval of edits. It names the real paths that would be written, whatever the patch calls them.
import { dirname } from "node:path";
import type { Question } from "../../protocol/questions.ts";
import { pad, plural, shortPath, widthOf, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import { counts, linesOf } from "../transcript/diff.ts";

type EditQuestion = Extract<Question, { type: "fileChange" }>;

const NOTES = { add: "new ", delete: "deleted ", update: "" };
const COLUMN_GAP = 2;

function inColumns(cells: string[], width: number): string[] {
  const cellWidth = cells.reduce((widest, cell) => Math.max(widest, widthOf(cell)), 0) + COLUMN_GAP;
  const perRow = Math.floor((width + COLUMN_GAP) / cellWidth);
  if (perRow < 2) return [];
  return Array.from({ length: Math.ceil(cells.length / perRow) }, (_, row) =>
    cells
      .slice(row * perRow, (row + 1) * perRow)
      .map((cell) => pad(cell, cellWidth))
      .join("")
      .trimEnd(),
  );
}

/** A folder that is made for a new file shows in that file's path, so it is left out. */
export function filesOf({ writes, changes }: EditQuestion): string[] {
  const changed = new Set(changes.map(({ path }) => path));
  const folders = new Set(writes.map((path) => dirname(path)));
  return writes.filter((path) => !folders.has(path) || changed.has(path));
}

/** The agent's reason names the paths that it is about. The list shows those, so here they become a few words. */
export function editReason(question: EditQuestion, cwd: string): string {
  const { reason, writes } = question;
  const paths = new Set(writes);
  const [, start, list = ""] = /^(.*? )((?:\/|[a-z]:\\).*)\.$/is.exec(reason) ?? [];
  const named = new Set(list.split(", "));
  if (!named.isSubsetOf(paths)) return reason;
  const files = filesOf(question);
  const those = files.filter((path) => named.has(path));
  if (those.length === files.length) return `${start}${files.length === 1 ? "this file" : "these files"}.`;
  const others = those.length > 1 ? ` and ${plural(those.length - 1, "other file")}` : "";
  return those[0] ? `${start}${shortPath(those[0], cwd)}${others}.` : reason;
}

/** Each file has a row if `room` allows. Otherwise they stand in columns, at last without their line counts. */
export function editedFileRows(
  question: EditQuestion,
  nameOf: (path: string) => string,
  width: number,
  room: number,
): string[] {
  const changeAt = new Map(question.changes.map((change) => [change.path, change]));
  const files = filesOf(question);
  const names = files.map((path) => style.code(nameOf(path)));
  const described = files.map((path, index) => {
    const change = changeAt.get(path);
    return `${names[index]}${change ? ` ${style.dim(NOTES[change.kind.type])}${counts(linesOf(change))}` : ""}`;
  });
  const list = described.flatMap((text) => wrapAfter("→ ", text, width));
  if (list.length <= room) return list;
  const layouts = [described, names].map((cells) =>
    inColumns(
      cells.map((cell) => `→ ${cell}`),
      width,
    ),
  );
  return layouts.find((rows) => rows.length > 0 && rows.length <= room) ?? list;
}
