// What a transcript is made of: the thread's items, and what only this screen adds to them.

import type { ChangeCounts, CommandItem, PlanStep, ThreadItem, Turn } from "../../protocol/items.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { Screen } from "../ui.ts";
import type { MarkdownOptions } from "./markdown.ts";
import type { MarkdownStream } from "./markdown-stream.ts";

export type NoticeKind = "info" | "warning" | "error" | "interrupted" | "approved" | "refused";

export type TranscriptEntry =
  | ThreadItem
  | { type: "header"; cwd: string; tip?: string }
  | { type: "notice"; kind: NoticeKind; text: string }
  | { type: "printed"; render(width: number): string[] }
  | { type: "planUpdate"; explanation: string | null; plan: PlanStep[] }
  /** Commands in a row that only read, list or search. */
  | { type: "explored"; commands: CommandItem[] }
  /** Only a turn that completed in this run has `worked`. */
  | { type: "turnEnd"; worked?: { milliseconds: number; endedAt: Date }; changed?: ChangeCounts };

export type EntryOf<T extends TranscriptEntry["type"]> = Extract<TranscriptEntry, { type: T }>;

export function itemsOf(entry: TranscriptEntry): ThreadItem[] {
  if (entry.type === "explored") return entry.commands;
  return "id" in entry ? [entry] : [];
}

/** A stored turn's items and plans in the order in which they began, as they stood live. They are stored as they end. */
export function entriesOf({ items, plan = [], itemTimes = {} }: Turn): TranscriptEntry[] {
  const updates = Map.groupBy(plan, ({ itemsBefore }) => itemsBefore);
  const timed: { entry: TranscriptEntry; at: number }[] = [];
  let now = 0;
  for (const [index, item] of [...items, undefined].entries()) {
    for (const { explanation, steps } of updates.get(index) ?? [])
      timed.push({ entry: { type: "planUpdate", explanation, plan: steps }, at: now });
    if (!item) break;
    const { startedAtMs, completedAtMs = 0 } = itemTimes[item.id] ?? {};
    now = Math.max(now, completedAtMs);
    timed.push({ entry: item, at: startedAtMs || now });
  }
  return timed.sort((a, b) => a.at - b.at).map(({ entry }) => entry);
}

export interface Cell {
  entry: TranscriptEntry;
  /** Whether the entry is still streaming or running. */
  live?: boolean;
  /** Whether the cell shows in detail even when the transcript does not. */
  expanded?: boolean;
  awaitsApproval?: boolean;
  /** The run of cells that this one is folded with. The first of them draws the row that stands for all. */
  fold?: Cell[];
  /** A hidden cell was cleared from the screen, and is still a part of the thread. */
  hidden?: boolean;
  /** The drawn rows, which are absent when the cell must be drawn again. */
  rows?: string[];
  /** How many rows the cell takes in the transcript. Out of sight, that may be a guess. */
  height?: number;
  stream?: MarkdownStream;
  /** The index of the cell's first row in the transcript's rows. */
  start: number;
}

/** Everything besides an entry that decides how it is drawn. */
export interface RenderOptions extends MarkdownOptions {
  detail: boolean;
  /** Whether earlier turns' work is folded, which cannot be done to rows in the terminal's scrollback. */
  foldsWork?: boolean;
  /** Raw output has no wrapping marks, bullets or Markdown, so that text can be selected as it was written. */
  raw: boolean;
  showReasoning: ThreadInfo["showReasoning"];
  /** The key that shows detail. */
  detailKey: string;
}

export function renderOptionsFor(screen: Screen, thread: ThreadInfo, width: number, detail = false): RenderOptions {
  const { raw_output_mode: raw, rendering } = screen.settings;
  const detailKey = screen.keymap.label("global", "open_transcript");
  return { width, cwd: thread.cwd, showReasoning: thread.showReasoning, detailKey, detail, raw, rendering };
}
