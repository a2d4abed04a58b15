// Transcript items as Codex spells them in a rollout, both ways.

import { fileURLToPath, pathToFileURL } from "node:url";
import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import type { JsonObject } from "../protocol/history.ts";
import type { FileChange, ThreadItem, UserInput } from "../protocol/items.ts";

const text = v.string();
const texts = v.optional(v.array(text), []);
const status = v.fallback(v.picklist(["completed", "failed", "declined"]), "completed");
const path = v.pipe(text, v.transform(pathAt));

function pathAt(value: string): string {
  try {
    return value.startsWith("file:///") ? fileURLToPath(value) : value;
  } catch {
    // It is damaged, or is a path of another system. It is only shown, so the address will do.
    return value;
  }
}

const json = v.custom<JsonObject>((value) => typeof value === "object" && value !== null);
const duration = v.nullish(v.object({ secs: v.number(), nanos: v.number() }));

const loadDuration = (stored: v.InferOutput<typeof duration>): number | null =>
  stored ? stored.secs * 1000 + Math.round(stored.nanos / 1e6) : null;
const storeDuration = (ms: number | null): object | null =>
  ms === null ? null : { secs: Math.floor(ms / 1000), nanos: (ms % 1000) * 1e6 };

const StoredInput = v.object({
  type: text,
  text: v.optional(text),
  image_url: v.optional(text),
  path: v.optional(text),
});

const StoredChange = v.variant("type", [
  v.object({ type: v.picklist(["add", "delete"]), content: text }),
  v.object({ type: v.literal("update"), unified_diff: text, move_path: v.nullish(text) }),
]);

const StoredItem = v.variant("type", [
  v.object({ type: v.literal("UserMessage"), id: text, content: v.array(StoredInput) }),
  v.object({ type: v.literal("AgentMessage"), id: text, content: v.array(v.object({ text })), phase: v.nullish(text) }),
  v.object({ type: v.literal("Reasoning"), id: text, summary_text: texts, raw_content: texts }),
  v.object({
    type: v.literal("CommandExecution"),
    id: text,
    command: v.array(text),
    cwd: path,
    source: v.nullish(text),
    status,
    aggregated_output: v.nullish(text, ""),
    exit_code: v.nullish(v.number()),
    duration,
  }),
  v.object({
    type: v.literal("McpToolCall"),
    id: text,
    server: text,
    tool: text,
    arguments: v.fallback(json, {}),
    status,
    result: v.nullish(v.object({ content: v.array(json), structuredContent: maybe(json) }), null),
    error: v.nullish(v.object({ message: text }), null),
    duration,
  }),
  v.object({ type: v.literal("FileChange"), id: text, changes: v.record(text, StoredChange), status }),
  v.object({
    type: v.literal("SubAgentActivity"),
    id: text,
    kind: v.picklist(["started", "interacted", "interrupted", "completed"]),
    agent_thread_id: text,
    agent_path: text,
  }),
  v.object({ type: v.literal("ImageView"), id: text, path }),
  v.object({ type: v.literal("WebSearch"), id: text, query: text }),
  v.object({ type: v.literal("ContextCompaction"), id: text }),
]);

function loadInput(input: v.InferOutput<typeof StoredInput>): UserInput[] {
  if (input.text !== undefined) return [{ type: "text", text: input.text }];
  if (input.image_url) return [{ type: "image", url: input.image_url }];
  return input.type === "local_image" && input.path ? [{ type: "localImage", path: input.path }] : [];
}

function storeInput(input: UserInput): object {
  if (input.type === "text") return { ...input, text_elements: [] };
  return input.type === "image" ? { type: "image", image_url: input.url } : { type: "local_image", path: input.path };
}

function loadChange([path, change]: [string, v.InferOutput<typeof StoredChange>]): FileChange {
  if (change.type !== "update") return { path, kind: { type: change.type }, diff: change.content };
  return { path, kind: { type: "update", move_path: change.move_path ?? null }, diff: change.unified_diff };
}

function storeChange({ path, kind, diff }: FileChange): [string, object] {
  return [path, kind.type === "update" ? { ...kind, unified_diff: diff } : { ...kind, content: diff }];
}

/** Undefined for a kind of item that codEx does not show. */
export function loadItem(raw: unknown): ThreadItem | undefined {
  const parsed = v.safeParse(StoredItem, raw);
  if (!parsed.success) return undefined;
  const item = parsed.output;
  const { id } = item;
  switch (item.type) {
    case "UserMessage":
      return { type: "userMessage", id, content: item.content.flatMap(loadInput) };
    case "AgentMessage":
      return {
        type: "agentMessage",
        id,
        text: item.content.map((part) => part.text).join(""),
        phase: item.phase ?? undefined,
      };
    case "Reasoning":
      return { type: "reasoning", id, summary: item.summary_text, content: item.raw_content };
    case "CommandExecution":
      return {
        type: "commandExecution",
        id,
        argv: item.command,
        cwd: item.cwd,
        status: item.status,
        aggregatedOutput: item.aggregated_output,
        exitCode: item.exit_code ?? null,
        source: item.source === "user_shell" ? "userShell" : undefined,
        durationMs: loadDuration(item.duration),
      };
    case "McpToolCall": {
      const { duration, ...call } = item;
      const status = item.status === "completed" ? item.status : "failed";
      return { ...call, type: "mcpToolCall", status, durationMs: loadDuration(duration) };
    }
    case "FileChange":
      return { type: "fileChange", id, changes: Object.entries(item.changes).map(loadChange), status: item.status };
    case "SubAgentActivity":
      return {
        type: "subAgentActivity",
        id,
        kind: item.kind,
        agentThreadId: item.agent_thread_id,
        agentPath: item.agent_path,
      };
    case "ImageView":
      return { type: "imageView", id, path: item.path };
    case "WebSearch":
      return { type: "webSearch", id, query: item.query };
    case "ContextCompaction":
      return { type: "contextCompaction", id };
  }
}

export function storeItem(item: ThreadItem): object {
  const { id } = item;
  switch (item.type) {
    case "userMessage":
      return { type: "UserMessage", id, content: item.content.map(storeInput) };
    case "agentMessage":
      return { type: "AgentMessage", id, content: [{ type: "Text", text: item.text }], phase: item.phase };
    case "reasoning":
      return { type: "Reasoning", id, summary_text: item.summary, raw_content: item.content };
    case "commandExecution":
      return {
        type: "CommandExecution",
        id,
        command: item.argv,
        cwd: pathToFileURL(item.cwd).href,
        parsed_cmd: [{ type: "unknown", cmd: item.argv.at(-1) }],
        source: item.source === "userShell" ? "user_shell" : "unified_exec_startup",
        status: item.status,
        aggregated_output: item.aggregatedOutput,
        exit_code: item.exitCode,
        duration: storeDuration(item.durationMs),
      };
    case "mcpToolCall": {
      const { durationMs, ...call } = item;
      return { ...call, type: "McpToolCall", duration: storeDuration(durationMs) };
    }
    case "fileChange":
      return {
        type: "FileChange",
        id,
        changes: Object.fromEntries(item.changes.map(storeChange)),
        status: item.status,
      };
    case "subAgentActivity":
      return {
        type: "SubAgentActivity",
        id,
        kind: item.kind,
        agent_thread_id: item.agentThreadId,
        agent_path: item.agentPath,
      };
    case "imageView":
      return { type: "ImageView", id, path: pathToFileURL(item.path).href };
    case "webSearch":
      return { type: "WebSearch", id, query: item.query, action: { type: "search", query: item.query } };
    case "contextCompaction":
      return { type: "ContextCompaction", id };
  }
}
