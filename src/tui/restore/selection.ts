// The checklist of a restore: Git, the ignored files that were overwritten, and the other files by cause.

import { plural } from "../../host/plural.ts";
import { groupByCause, type RestoreSelection } from "../../host/rewind-wording.ts";
import type { FilesPreview } from "../../protocol/rewind.ts";
import { typedText } from "../keys/stroke.ts";
import { dialog, hints, oneLine, selectedRow, truncate } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";
import { clampIndex, firstShown, listStep } from "../views/list.ts";
import { capitalized } from "./plan-rows.ts";

const MAX_SHOWN = 14;
/** Git is checked under a name that no path can have. */
const GIT = "";

interface Row {
  label: string;
  note: string;
  /** The paths that the row checks. */
  paths: string[];
  isHeading: boolean;
}

function rowsOf(files: FilesPreview): Row[] {
  const deleted = new Set(files.deleted);
  const groups = [{ cause: "ignored, and overwritten by a command", paths: files.overwritten }, ...groupByCause(files)];
  const rows = groups.flatMap(({ cause, paths }): Row[] => {
    if (paths.length === 0) return [];
    return [
      { label: capitalized(cause || "files"), note: plural(paths.length, "file"), paths, isHeading: true },
      ...paths.map((path) => ({
        label: path,
        note: deleted.has(path) ? "delete" : "",
        paths: [path],
        isHeading: false,
      })),
    ];
  });
  if (!files.git || files.git.declined) return rows;
  return [{ label: "Git", note: files.git.actions.join("; "), paths: [GIT], isHeading: true }, ...rows];
}

/** `files` is the plan with nothing left out or added. Resolves to undefined if the person backed out. */
export function chooseWhatGoesBack(
  screen: Screen,
  files: FilesPreview,
  { except = [], also = [], git }: RestoreSelection,
): Promise<RestoreSelection | undefined> {
  const { keymap } = screen;
  const rows = rowsOf(files);
  const planned = [...files.restored, ...files.deleted];
  const unchecked = new Set([...except, ...new Set(files.overwritten).difference(new Set(also))]);
  if (git === false) unchecked.add(GIT);
  const uncheckedIn = ({ paths }: Row) => paths.filter((path) => unchecked.has(path)).length;
  let index = 0;
  let first = 0;

  function toggle(row: Row | undefined): void {
    const change = row && uncheckedIn(row) > 0 ? "delete" : "add";
    for (const path of row?.paths ?? []) unchecked[change](path);
  }

  function moveToGroup(direction: 1 | -1): void {
    const isBeyond = ({ isHeading }: Row, at: number) => isHeading && Math.sign(at - index) === direction;
    const target = direction > 0 ? rows.findIndex(isBeyond) : rows.findLastIndex(isBeyond);
    if (target >= 0) index = target;
  }

  const selection = (): RestoreSelection => ({
    except: planned.filter((path) => unchecked.has(path)),
    also: files.overwritten.filter((path) => !unchecked.has(path)),
    git: unchecked.has(GIT) ? false : undefined,
  });

  function drawRow(row: Row, width: number): string[] {
    const count = uncheckedIn(row);
    const box = `${row.isHeading ? "" : "  "}[${count === 0 ? "x" : count < row.paths.length ? "-" : " "}]`;
    const label = `${box} ${oneLine(row.label)}`;
    if (row === rows[index]) return [selectedRow(`› ${label}  ${oneLine(row.note)}`, width)];
    return [truncate(`  ${row.isHeading ? style.bold(label) : label}  ${style.dim(oneLine(row.note))}`, width)];
  }

  return screen.show<RestoreSelection>((close) => ({
    handleInput(data) {
      const action = keymap.action("list", data);
      if (typedText(data) === " ") toggle(rows[index]);
      else if (action === "accept") close(selection());
      else if (action === "cancel") close();
      else if (action === "move_left" || action === "move_right") moveToGroup(action === "move_left" ? -1 : 1);
      else index = clampIndex(rows.length, index + (listStep(action, MAX_SHOWN) ?? 0));
    },
    render(width, height) {
      const count = Math.max(1, Math.min(MAX_SHOWN, height - 7));
      first = firstShown(first, index, count);
      const shown = rows.slice(first, first + count).flatMap((row) => drawRow(row, width));
      if (count < rows.length) shown.push(style.dim(`  ${index + 1} of ${rows.length}`));
      const keys = hints(
        ["space", "toggle"],
        ["←/→", "group"],
        [keymap.label("list", "accept"), "done"],
        [keymap.label("list", "cancel"), "back"],
      );
      return dialog([`  ${style.bold("Choose what goes back")}`, "", ...shown], keys, width);
    },
  }));
}
