// Validates history items. Whatever a provider or a rollout holds is reduced to known fields in a fixed order, so an
// item is sent as the same bytes every time, live or resumed, and the prompt cache hits.

import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import type { ContentPart, HistoryItem, Message, ToolCall, ToolCallOutput, ToolOutput } from "../protocol/history.ts";

const text = v.string();
const optionalText = maybe(text);
/** The API refuses an id without a prefix. */
const id = maybe(v.pipe(text, v.regex(/^[^_]+_./)));

const Part = v.variant("type", [
  v.object({ type: v.picklist(["input_text", "output_text"]), text }),
  v.object({ type: v.literal("input_image"), image_url: text, detail: optionalText }),
]);
const Refusal = v.object({ refusal: text });
const Parts = v.pipe(
  v.array(v.unknown()),
  v.transform((parts) =>
    parts.flatMap((part): ContentPart[] => {
      const known = v.safeParse(Part, part);
      if (known.success) return [known.output];
      return v.is(Refusal, part) ? [{ type: "output_text", text: part.refusal }] : [];
    }),
  ),
);
const ReasoningParts = v.array(v.object({ type: text, text }));
const provider_data = v.optional(
  v.object({
    signature: v.optional(text),
    redacted_thinking: v.optional(text),
    extra_content: v.optional(v.unknown()),
    reasoning_details: v.optional(v.array(v.unknown())),
  }),
);
const call = { id, call_id: v.nullish(text, ""), name: text, namespace: optionalText };

const Item = v.variant("type", [
  v.object({
    type: v.literal("message"),
    id,
    role: v.picklist(["user", "assistant", "developer", "system"]),
    content: Parts,
    phase: optionalText,
    provider_data,
  }),
  v.object({
    type: v.literal("reasoning"),
    id,
    summary: v.nullish(ReasoningParts, []),
    content: v.nullish(ReasoningParts),
    encrypted_content: v.nullish(text),
    provider_data,
  }),
  v.object({
    type: v.literal("function_call"),
    ...call,
    arguments: text,
    encrypted_function_args: maybe(v.array(text)),
    provider_data,
  }),
  v.object({ type: v.literal("custom_tool_call"), ...call, input: text }),
  v.object({
    type: v.picklist(["function_call_output", "custom_tool_call_output"]),
    id,
    call_id: text,
    name: optionalText,
    output: v.union([text, Parts]),
  }),
  v.looseObject({
    type: v.picklist(["web_search_call", "compaction", "tool_search_call", "tool_search_output", "agent_message"]),
    id,
    internal_chat_message_metadata_passthrough: maybe(v.undefined()),
  }),
]);

/** Returns undefined for an item of an unknown type or shape. */
export function readItem(raw: unknown): HistoryItem | undefined {
  const item = v.safeParse(Item, raw);
  return item.success ? item.output : undefined;
}

export function isToolCall(item: HistoryItem): item is ToolCall {
  return item.type === "function_call" || item.type === "custom_tool_call";
}

export function isToolOutput(item: HistoryItem): item is ToolCallOutput {
  return item.type === "function_call_output" || item.type === "custom_tool_call_output";
}

export function textPart(content: string): ContentPart {
  return { type: "input_text", text: content };
}

export function textOf(content: ToolOutput): string {
  return typeof content === "string" ? content : content.map((part) => ("text" in part ? part.text : "")).join("");
}

export function newMessage(role: Message["role"], given: string | ContentPart[]): Message {
  const type = role === "assistant" ? "output_text" : "input_text";
  const content: ContentPart[] = typeof given === "string" ? [{ type, text: given }] : given;
  return { type: "message", id: `msg_${Bun.randomUUIDv7()}`, role, content };
}

export function newOutput({ type, call_id }: ToolCall, output: ToolOutput): ToolCallOutput {
  const prefix = type === "function_call" ? "fco" : "ctco";
  return { type: `${type}_output`, id: `${prefix}_${Bun.randomUUIDv7()}`, call_id, output };
}

/** A crash or a damaged line can part a call from its output, and the API refuses either alone. */
export function pairCalls(history: HistoryItem[]): HistoryItem[] {
  const called = new Set(history.filter(isToolCall).map((item) => item.call_id));
  const answered = new Set(history.filter(isToolOutput).map((item) => item.call_id));
  if (called.size === answered.size && called.isSubsetOf(answered)) return history;
  return history.flatMap((item): HistoryItem[] => {
    if (isToolOutput(item) && !called.has(item.call_id)) return [];
    if (!isToolCall(item) || answered.has(item.call_id)) return [item];
    return [item, { type: `${item.type}_output`, call_id: item.call_id, output: "aborted" }];
  });
}

/** The API refuses reasoning without the message or call that it led to. An interrupted Codex leaves such items. */
export function dropStrandedReasoning(history: HistoryItem[]): HistoryItem[] {
  return history.filter((item, index) => {
    if (item.type !== "reasoning") return true;
    let next = history[++index];
    while (next?.type === "reasoning") next = history[++index];
    return !next || (next.type === "message" ? next.role === "assistant" : !isToolOutput(next));
  });
}

/** Some servers leave ids out, or count from zero in every reply. A call needs its own, to be paired with its output. */
export function withOwnIds(item: HistoryItem, history: HistoryItem[]): HistoryItem {
  const own = item.id && history.some(({ id }) => id === item.id) ? { ...item, id: undefined } : item;
  if (!isToolCall(own)) return own;
  const isTaken = !own.call_id || history.some((earlier) => isToolCall(earlier) && earlier.call_id === own.call_id);
  return isTaken ? { ...own, call_id: `call_${Bun.randomUUIDv7("base64url")}` } : own;
}

export function mapParts(item: HistoryItem, change: (part: ContentPart) => ContentPart): HistoryItem {
  if (item.type === "message") return { ...item, content: item.content.map(change) };
  return isToolOutput(item) && Array.isArray(item.output) ? { ...item, output: item.output.map(change) } : item;
}

/** Reasoning that was signed is of no use without its signature, so it goes whole. */
export function withoutProviderData(item: HistoryItem): HistoryItem[] {
  if (!("provider_data" in item && item.provider_data)) return [item];
  return item.type === "reasoning" ? [] : [{ ...item, provider_data: undefined }];
}

/** The address of each image in a message or an output, the oldest first. */
export function imagesIn(history: HistoryItem[]): string[] {
  const parts = history.flatMap((item) => {
    if (item.type === "message") return item.content;
    return isToolOutput(item) && Array.isArray(item.output) ? item.output : [];
  });
  return parts.flatMap((part) => (part.type === "input_image" ? part.image_url : []));
}
