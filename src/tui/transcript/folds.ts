// Once the person has moved on from a turn, each run of its tool calls takes one row. Replies, errors and the
// person's own commands are never folded.
import { basename } from "node:path";
import type { ThreadItem } from "../../protocol/items.ts";
import { oneLine, plural, truncate, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { type Cell, itemsOf, type RenderOptions, type TranscriptEntry } from "./entries.ts";

const WORK: TranscriptEntry["type"][] = ["explored", "fileChange", "mcpToolCall", "webSearch", "planUpdate"];

const isWork = ({ entry }: Cell): boolean =>
  entry.type === "commandExecution" ? entry.source !== "userShell" : WORK.includes(entry.type);

const goesWithWork = ({ entry }: Cell): boolean =>
  entry.type === "reasoning" || (entry.type === "notice" && entry.kind === "approved");

/** The runs of finished work among `cells`. A call that stands alone says more than its summary would. */
export function runsOfWork(cells: Cell[]): Cell[][] {
  const runs: Cell[][] = [[]];
  for (const cell of cells) {
    if (!cell.live && !cell.hidden && (isWork(cell) || goesWithWork(cell))) runs.at(-1)?.push(cell);
    else runs.push([]);
  }
  return runs.filter((run) => run.filter(isWork).length > 1);
}

/** The cells that are folded together with this one, if they are drawn as one row. */
export const foldOf = ({ fold }: Cell, { foldsWork, detail, raw }: RenderOptions): Cell[] | undefined =>
  foldsWork && !detail && !raw ? fold : undefined;

function changedFiles(item: ThreadItem): string[] {
  const wasMade = item.type !== "fileChange" || item.status === "completed";
  return wasMade && "changes" in item ? (item.changes ?? []).map(({ path }) => path) : [];
}

export function foldRow(cells: Cell[], { width, detailKey }: RenderOptions): string {
  const items = cells.flatMap(({ entry }) => itemsOf(entry));
  const counted = (type: ThreadItem["type"], noun: string) => {
    const count = items.filter((item) => item.type === type).length;
    return count > 0 && plural(count, noun);
  };
  const withStatus = (status: string) => {
    const count = items.filter((item) => "status" in item && item.status === status).length;
    return count > 0 && `${count} ${status}`;
  };
  const files = [...new Set(items.flatMap(changedFiles))].map((path) => oneLine(basename(path)));
  const parts = [
    counted("commandExecution", "command"),
    counted("mcpToolCall", "MCP call"),
    counted("webSearch", "web lookup"),
    withStatus("failed"),
    withStatus("declined"),
    files.length > 0 && `edited ${files.join(", ")}`,
  ].filter(Boolean);
  const hint = detailKey && ` (${detailKey} to expand)`;
  return style.dim(truncate(`▸ ${parts.join(" · ") || "updated the plan"}`, width - widthOf(hint)) + hint);
}
