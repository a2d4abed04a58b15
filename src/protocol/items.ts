// What the person sees: a thread is a list of turns, and a turn a list of items. The shapes follow the app server's.
import * as v from "valibot";
import { flag, json, jsonObject, kind, number, text, texts } from "./fields.ts";

const item = <const Type extends string, const Entries extends v.ObjectEntries>(type: Type, entries: Entries) =>
  kind(type, { id: text, ...entries });

export type UserInput = v.InferOutput<typeof UserInput>;
export const UserInput = v.variant("type", [
  kind("text", { text }),
  kind("image", { url: text }),
  kind("localImage", { path: text }),
]);

export type ItemStatus = v.InferOutput<typeof ItemStatus>;
const ItemStatus = v.picklist(["inProgress", "completed", "failed", "declined"]);

export type FileChange = v.InferOutput<typeof FileChange>;
export const FileChange = v.object({
  /** The path is absolute. */
  path: text,
  kind: v.variant("type", [kind("add", {}), kind("delete", {}), kind("update", { move_path: v.nullable(text) })]),
  /** The content of an added or deleted file, or the hunks of a unified diff for an update. */
  diff: text,
});

/** The files that changed while a call ran. The diff is empty for a file that is binary, ignored or too large to show. */
const changesMade = { changes: v.optional(v.array(FileChange)) };

/** The net changes of a turn. `isPartial` means that there were too many to count all of their lines. */
export type ChangeCounts = v.InferOutput<typeof ChangeCounts>;
export const ChangeCounts = v.object({ files: number, added: number, removed: number, isPartial: v.optional(flag) });

export type CommandItem = v.InferOutput<typeof CommandItem>;
export const CommandItem = item("commandExecution", {
  /** The shell, its flag and the script. */
  argv: texts,
  cwd: text,
  status: ItemStatus,
  aggregatedOutput: text,
  exitCode: v.nullable(number),
  durationMs: v.nullable(number),
  /** The id of its session, by which a command of the model's is typed into or stopped. */
  processId: v.optional(text),
  /** This is set when the person ran the command, with `!`. */
  source: v.optional(v.literal("userShell")),
  ...changesMade,
});

/** A question that the model does not wait for. The answer is a later message. */
export type OpenQuestion = v.InferOutput<typeof OpenQuestion>;
export const OpenQuestion = v.object({ title: text, options: v.optional(texts) });

export type McpResult = v.InferOutput<typeof McpResult>;
const McpResult = v.object({ content: v.array(jsonObject), structuredContent: v.optional(json) });

const Failure = v.nullable(v.object({ message: text }));

/** `kind` is Codex's name for the cause, such as `usageLimitExceeded`. It is absent unless the provider has failed. */
export type TurnFailure = v.InferOutput<typeof TurnFailure>;
export const TurnFailure = v.object({
  message: text,
  kind: v.optional(text),
  httpStatus: v.optional(number),
  /** When a spent limit resets, in seconds since 1970. */
  resetsAt: v.optional(number),
});

const OutputPart = v.variant("type", [kind("input_text", { text }), kind("input_image", { image_url: text })]);

/** Text from outside, which the model reads as it does a tool's output, and not as the person's word. */
export type OutsideOutput = v.InferOutput<typeof OutsideOutput>;
export const OutsideOutput = v.object({
  name: v.pipe(text, v.regex(/^[\w-]+$/, "Expected letters, digits, _ and -")),
  namespace: v.nullish(text),
  output: v.union([text, v.array(OutputPart)]),
});

export type ThreadItem = v.InferOutput<typeof ThreadItem>;
export const ThreadItem = v.variant("type", [
  item("userMessage", { content: v.array(UserInput) }),
  item("agentMessage", { text, phase: v.optional(text), questions: v.optional(v.array(OpenQuestion)) }),
  item("reasoning", { summary: texts, content: texts }),
  CommandItem,
  item("fileChange", { changes: v.array(FileChange), status: ItemStatus }),
  item("subAgentActivity", {
    kind: v.picklist(["started", "interacted", "interrupted", "completed"]),
    agentThreadId: text,
    agentPath: text,
  }),
  item("mcpToolCall", {
    server: text,
    tool: text,
    arguments: jsonObject,
    status: v.picklist(["inProgress", "completed", "failed"]),
    result: v.nullable(McpResult),
    error: Failure,
    durationMs: v.nullable(number),
    ...changesMade,
  }),
  item("functionCallOutput", OutsideOutput.entries),
  item("imageView", { path: text }),
  item("imageGeneration", {
    status: v.picklist(["in_progress", "completed", "failed"]),
    revisedPrompt: v.nullable(text),
    /** The picture in base64. */
    result: text,
    savedPath: v.optional(text),
  }),
  item("webSearch", { query: text }),
  item("contextCompaction", {}),
]);

export type ItemOf<Type extends ThreadItem["type"]> = Extract<ThreadItem, { type: Type }>;
export type FileChangeItem = ItemOf<"fileChange">;
export type SubAgentItem = ItemOf<"subAgentActivity">;
export type McpToolCallItem = ItemOf<"mcpToolCall">;

export type PlanStep = v.InferOutput<typeof PlanStep>;
export const PlanStep = v.object({ step: text, status: v.picklist(["pending", "in_progress", "completed"]) });

/** `itemsBefore` counts the turn's items that had completed before this update. */
const PlanUpdate = v.object({ explanation: v.nullable(text), steps: v.array(PlanStep), itemsBefore: number });

/** The times are in milliseconds since 1970. */
export type ItemTimes = v.InferOutput<typeof ItemTimes>;
export const ItemTimes = v.partial(v.object({ startedAtMs: number, completedAtMs: number }));

export type Turn = v.InferOutput<typeof Turn>;
export const Turn = v.object({
  id: text,
  status: v.picklist(["inProgress", "completed", "interrupted", "failed"]),
  error: v.nullable(TurnFailure),
  items: v.array(ThreadItem),
  /** These two are in seconds since 1970. */
  startedAt: v.optional(number),
  completedAt: v.optional(number),
  durationMs: v.optional(number),
  /** The times of the items that have any, by id. */
  itemTimes: v.optional(v.record(text, ItemTimes)),
  /** Each update of the plan during this turn, oldest first. */
  plan: v.optional(v.array(PlanUpdate)),
  /** This is absent if the turn changed no file, or took no snapshot. */
  changed: v.optional(ChangeCounts),
});

export type TokenUsage = v.InferOutput<typeof TokenUsage>;
const TokenUsage = v.object({
  inputTokens: number,
  cachedInputTokens: number,
  cacheWriteInputTokens: number,
  outputTokens: number,
  reasoningOutputTokens: number,
  totalTokens: number,
  /** The estimate in US dollars, and how many of the tokens it covers. It is absent if no price is known. */
  cost: v.optional(v.object({ usd: number, tokens: number })),
});

/** `last` is the newest request, which tells how full the context is. */
export type ThreadUsage = v.InferOutput<typeof ThreadUsage>;
export const ThreadUsage = v.object({ total: TokenUsage, last: TokenUsage, modelContextWindow: v.nullable(number) });
