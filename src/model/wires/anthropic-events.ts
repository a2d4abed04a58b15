// Reads a Messages stream as history items. Tool calls wait for the end of the reply, so a cut one never runs.
import * as v from "valibot";
import { checkNesting } from "../../host/documents.ts";
import { maybe } from "../../host/lenient.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { ModelFailure, streamFailure } from "../failures.ts";
import { checkReplyFits } from "../local/window.ts";
import { incompleteReply, isNormalFinish } from "./finish-reasons.ts";
import type { ModelEvent } from "./wire.ts";

const text = v.nullish(v.string(), "");
const count = maybe(v.number());

const Usage = v.object({
  input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens: count,
  output_tokens_details: maybe(v.object({ thinking_tokens: count })),
});
type Usage = v.InferOutput<typeof Usage>;

/** A block and the deltas that add to it have the same fields. */
const content = { type: text, text, thinking: text, signature: text, partial_json: text };
const Block = v.object({ ...content, id: text, name: text, data: text, input: v.optional(v.unknown()) });
type Block = v.InferOutput<typeof Block>;
const Delta = v.object({ ...content, stop_reason: text, stop_details: maybe(v.object({ explanation: text })) });
type Delta = v.InferOutput<typeof Delta>;

const Event = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    type: text,
    index: v.nullish(v.number(), 0),
    message: maybe(v.object({ usage: maybe(Usage) })),
    content_block: v.optional(Block),
    delta: v.nullish(Delta, {}),
    usage: maybe(Usage),
    error: v.optional(v.unknown()),
  }),
);

/** Each count is the latest that was given. The API's `input_tokens` leaves out those of the cache, and codEx's does not. */
function totalUsage(reports: Usage[]): TokenUsage | undefined {
  if (reports.length === 0) return undefined;
  const latest = (read: (usage: Usage) => number | undefined) =>
    reports.map(read).findLast((n) => n !== undefined) ?? 0;
  const cachedInputTokens = latest((usage) => usage.cache_read_input_tokens);
  const cacheWriteInputTokens = latest((usage) => usage.cache_creation_input_tokens);
  const inputTokens = latest((usage) => usage.input_tokens) + cachedInputTokens + cacheWriteInputTokens;
  const outputTokens = latest((usage) => usage.output_tokens);
  return {
    inputTokens,
    cachedInputTokens,
    cacheWriteInputTokens,
    outputTokens,
    reasoningOutputTokens: latest((usage) => usage.output_tokens_details?.thinking_tokens),
    totalTokens: inputTokens + outputTokens,
  };
}

function itemOf(block: Block): HistoryItem | undefined {
  switch (block.type) {
    case "text":
      return { type: "message", role: "assistant", content: [{ type: "output_text", text: block.text }] };
    case "thinking": {
      const summary = block.thinking ? [{ type: "summary_text", text: block.thinking }] : [];
      return { type: "reasoning", summary, provider_data: { signature: block.signature } };
    }
    case "redacted_thinking":
      return { type: "reasoning", summary: [], provider_data: { redacted_thinking: block.data } };
    case "tool_use": {
      const input = block.partial_json || JSON.stringify(block.input ?? {});
      return { type: "function_call", call_id: block.id, name: block.name, arguments: input };
    }
    default:
      return undefined;
  }
}

/** The blocks of a reply. Whatever follows a call waits with it, since the blocks must go back in their order. */
class Blocks {
  private readonly byIndex = new Map<number, Block>();
  private readonly unfinished: Block[] = [];
  private streaming: Block | undefined;
  private hasCall = false;

  *start(index: number, first: Block): Generator<ModelEvent> {
    const last = this.unfinished.at(-1);
    // Neighbouring text blocks are one message.
    const block =
      first.type === "text" && last?.type === "text" ? last : { ...first, text: "", thinking: "", signature: "" };
    this.hasCall ||= block.type === "tool_use";
    if (block !== last) {
      if (!this.hasCall) yield* this.finish();
      this.unfinished.push(block);
    }
    this.byIndex.set(index, block);
    yield* this.add(index, first);
  }

  *add(index: number, delta: Block | Delta): Generator<ModelEvent> {
    const block = this.byIndex.get(index);
    if (!block) throw new ModelFailure("stream", "The provider sent a part of a block that it had not begun");
    for (const field of ["text", "thinking", "signature", "partial_json"] as const) block[field] += delta[field];
    const field = block.type === "text" ? "text" : "thinking";
    const of = block.type === "text" ? "message" : "summary";
    if (block === this.streaming) {
      if (delta[field]) yield { type: "delta", of, delta: delta[field] };
      return;
    }
    const item = block === this.unfinished[0] && delta[field].trim() && itemOf({ ...block, [field]: "" });
    if (!item) return;
    this.streaming = block;
    yield { type: "itemAdded", item };
    yield { type: "delta", of, delta: block[field] };
  }

  *finish(): Generator<ModelEvent> {
    for (const block of this.unfinished.splice(0)) {
      const item = itemOf(block);
      if (item && (block.type !== "text" || block.text.trim())) yield { type: "itemDone", item };
    }
  }
}

export async function* readMessages(stream: AsyncIterable<string>, model: ModelInfo): AsyncGenerator<ModelEvent> {
  const blocks = new Blocks();
  const reports: Usage[] = [];
  let ending: Delta | undefined;
  for await (const data of stream) {
    if (!data || data === "[DONE]") continue;
    const parsed = v.safeParse(Event, data);
    if (!parsed.success) throw new ModelFailure("stream", "The provider sent a malformed part of its reply");
    const { type, index, message, content_block, delta, usage, error } = checkNesting(
      parsed.output,
      "The provider's reply",
    );
    if (error) throw streamFailure(error);
    if (type === "message_stop") break;
    if (type === "content_block_start" && content_block) yield* blocks.start(index, content_block);
    if (type === "content_block_delta") yield* blocks.add(index, delta);
    if (delta.stop_reason) ending = delta;
    const report = usage ?? message?.usage;
    if (report) reports.push(report);
  }
  if (!ending) return;
  const usage = totalUsage(reports);
  checkReplyFits(usage, model);
  const isPaused = ending.stop_reason === "pause_turn";
  if (!isPaused && !isNormalFinish(ending.stop_reason)) {
    throw incompleteReply(ending.stop_reason, usage, ending.stop_details?.explanation);
  }
  yield* blocks.finish();
  yield { type: "completed", usage, endTurn: !isPaused };
}
