// What a transcript is made of: the thread's items, and what only this screen adds to them.

import type { CommandItem, PlanStep, ThreadItem } from "../../protocol/items.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { Page } from "./markdown.ts";
import type { MarkdownStream } from "./markdown-stream.ts";

export type NoticeKind = "info" | "warning" | "error" | "approved" | "refused";

export type TranscriptEntry =
  | ThreadItem
  | { type: "header"; cwd: string; tip?: string }
  | { type: "notice"; kind: NoticeKind; text: string }
  | { type: "printed"; render(width: number): string[] }
  | { type: "planUpdate"; explanation: string | null; plan: PlanStep[] }
  /** Commands in a row that only read, list or search. */
  | { type: "explored"; commands: CommandItem[] }
  | { type: "worked"; milliseconds: number; endedAt: Date };

export type EntryOf<T extends TranscriptEntry["type"]> = Extract<TranscriptEntry, { type: T }>;

export interface Cell {
  entry: TranscriptEntry;
  /** Still streaming or running. */
  live?: boolean;
  /** Shown in detail, whatever the rest does. */
  expanded?: boolean;
  /** The person is being asked about it. */
  awaitsApproval?: boolean;
  /** Cleared from the screen, though still a part of the thread. */
  hidden?: boolean;
  /** Absent when stale. */
  rows?: string[];
  stream?: MarkdownStream;
  /** Where its rows begin in the transcript's. */
  start: number;
}

/** Everything besides an entry and the styles that decides how it is drawn. */
export interface Look extends Page {
  detail: boolean;
  /** No wrapping marks, bullets or Markdown, so that text can be selected as it was written. */
  raw: boolean;
  showReasoning: ThreadInfo["showReasoning"];
  /** The key that shows detail. */
  detailKey: string;
}
