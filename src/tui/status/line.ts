// Lays out the status line. Where it is too long, the folder gives way before the branch or the command's item does.
import { oneLine, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { STATUS_ITEMS, type Status } from "./items.ts";

const SEPARATOR = " · ";

function joinItems(names: string[], status: Status, colored: boolean): string {
  const parts = names.flatMap((name) => {
    const item = STATUS_ITEMS[name];
    const text = item?.text?.(status);
    return text ? (colored && item?.color ? style.syntax[item.color] : style.dim)(oneLine(text)) : [];
  });
  return parts.join(style.dim(SEPARATOR));
}

export function statusLine(names: string[], status: Status, colored: boolean, width = Infinity): string {
  const mustShow = (name: string) =>
    name === "current-dir" || (["git-branch", "command"].includes(name) && STATUS_ITEMS[name]?.text(status));
  const others = names.slice(0, names.findLastIndex(mustShow) + 1).filter((name) => name !== "current-dir");
  const folderWidth = width - widthOf(joinItems(others, status, false)) - SEPARATOR.length;
  return joinItems(names, { ...status, folderWidth }, colored);
}
