// Lays out the status line. Where it is too long, the folder gives way before the branch or the command's item does,
// and an item after those is left out rather than cut to a stub.
import { oneLine, truncate, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { STATUS_ITEMS, type Status } from "./items.ts";

const SEPARATOR = " · ";
const SHORTEST_CUT = 12;

function joinItems(names: string[], status: Status, colored: boolean, width = Infinity): string {
  let line = "";
  for (const name of names) {
    const item = STATUS_ITEMS[name];
    const text = oneLine(item?.text(status) || "");
    const separator = line && SEPARATOR;
    const room = width - widthOf(line + separator);
    const mayBeLeftOut = line && !isEssential(name);
    if (!text || room < (mayBeLeftOut ? Math.min(widthOf(text), SHORTEST_CUT) : 2)) continue;
    const paint = colored && item?.color ? style.syntax[item.color] : style.dim;
    line += style.dim(separator) + paint(truncate(text, room));
  }
  return line;
}

const isEssential = (name: string): boolean => ["current-dir", "git-branch", "command"].includes(name);

export function statusLine(names: string[], status: Status, colored: boolean, width = Infinity): string {
  const lastEssential = names.findLastIndex((name) => isEssential(name) && STATUS_ITEMS[name]?.text(status));
  const others = names.slice(0, lastEssential + 1).filter((name) => name !== "current-dir");
  const folderWidth = width - widthOf(joinItems(others, status, false)) - SEPARATOR.length;
  return joinItems(names, { ...status, folderWidth }, colored, width);
}
