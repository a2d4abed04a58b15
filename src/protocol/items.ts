// What the person sees: a thread is a list of turns, and a turn a list of items. The shapes follow the app server's.
import type { JsonObject } from "./history.ts";
import type { McpResult } from "./mcp.ts";

export type UserInput =
  { type: "text"; text: string } | { type: "image"; url: string } | { type: "localImage"; path: string };

export type ItemStatus = "inProgress" | "completed" | "failed" | "declined";

export interface FileChange {
  /** Absolute. */
  path: string;
  kind: { type: "add" } | { type: "delete" } | { type: "update"; move_path: string | null };
  /** The content of an added or deleted file; the hunks of a unified diff for an update. */
  diff: string;
}

export interface CommandItem {
  type: "commandExecution";
  id: string;
  /** The shell, its flag and the script. */
  argv: string[];
  cwd: string;
  status: ItemStatus;
  aggregatedOutput: string;
  exitCode: number | null;
  durationMs: number | null;
  /** The person ran it, with `!`. */
  source?: "userShell";
}

export interface FileChangeItem {
  type: "fileChange";
  id: string;
  changes: FileChange[];
  status: ItemStatus;
}

/** One that the model does not wait for. The answer is a later message. */
export interface OpenQuestion {
  title: string;
  options?: string[];
}

export interface SubAgentItem {
  type: "subAgentActivity";
  id: string;
  kind: "started" | "interacted" | "interrupted" | "completed";
  agentThreadId: string;
  agentPath: string;
}

export interface McpToolCallItem {
  type: "mcpToolCall";
  id: string;
  server: string;
  tool: string;
  arguments: JsonObject;
  status: Exclude<ItemStatus, "declined">;
  result: McpResult | null;
  /** Why there is no result. */
  error: { message: string } | null;
  durationMs: number | null;
}

export type ThreadItem =
  | { type: "userMessage"; id: string; content: UserInput[] }
  | { type: "agentMessage"; id: string; text: string; phase?: string; questions?: OpenQuestion[] }
  | { type: "reasoning"; id: string; summary: string[]; content: string[] }
  | CommandItem
  | FileChangeItem
  | SubAgentItem
  | McpToolCallItem
  | { type: "imageView"; id: string; path: string }
  | { type: "webSearch"; id: string; query: string }
  | { type: "contextCompaction"; id: string };

export interface PlanStep {
  step: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Turn {
  id: string;
  status: "inProgress" | "completed" | "interrupted" | "failed";
  error: { message: string } | null;
  items: ThreadItem[];
}

export interface TokenUsage {
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens: number;
  outputTokens: number;
  reasoningOutputTokens: number;
  totalTokens: number;
}

export interface ThreadUsage {
  total: TokenUsage;
  /** The newest request, which tells how full the context is. */
  last: TokenUsage;
  modelContextWindow: number | null;
}
