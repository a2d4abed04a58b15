// Reads the events of a Responses API stream. Those of unknown kinds are ignored.

import * as v from "valibot";
import { checkNesting } from "../../host/documents.ts";
import { maybe } from "../../host/lenient.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { ModelFailure, streamFailure } from "../failures.ts";
import { isToolCall, readItem } from "../history.ts";
import { checkReplyFits } from "../local/window.ts";
import { incompleteReply, isNormalFinish } from "./finish-reasons.ts";
import type { ModelEvent } from "./wire.ts";

const count = v.fallback(v.number(), 0);

const Usage = v.object({
  input_tokens: count,
  input_tokens_details: maybe(v.object({ cached_tokens: count, cache_write_tokens: count })),
  output_tokens: count,
  output_tokens_details: maybe(v.object({ reasoning_tokens: count })),
  total_tokens: count,
});

const Event = v.pipe(
  v.string(),
  v.parseJson(),
  v.looseObject({
    type: v.optional(v.string()),
    delta: v.fallback(v.string(), ""),
    summary_index: count,
    response: maybe(
      v.object({
        status: maybe(v.string()),
        usage: maybe(Usage),
        end_turn: maybe(v.boolean()),
        error: v.optional(v.unknown()),
        incomplete_details: maybe(v.object({ reason: v.string() })),
      }),
    ),
  }),
);

/** Skipping a malformed item of these types would change what the reply says. */
const RequiredItem = v.object({ type: v.picklist(["message", "function_call", "custom_tool_call"]) });

const nonEmpty = v.pipe(v.string(), v.nonEmpty());
/** Some servers send an error with empty fields when there is none. */
const ReportedError = v.union([nonEmpty, v.object({ message: nonEmpty }), v.object({ code: nonEmpty })]);
const ItemWithStatus = v.object({ item: v.object({ status: nonEmpty }) });

/** Some servers forget to change an item's first status when they finish it. */
const isCut = (status: string | undefined): boolean => !!status && status !== "in_progress" && !isNormalFinish(status);

function toUsage(usage: v.InferOutput<typeof Usage>): TokenUsage {
  return {
    inputTokens: usage.input_tokens,
    cachedInputTokens: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWriteInputTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
    outputTokens: usage.output_tokens,
    reasoningOutputTokens: usage.output_tokens_details?.reasoning_tokens ?? 0,
    totalTokens: usage.total_tokens || usage.input_tokens + usage.output_tokens,
  };
}

function readEvent(event: v.InferOutput<typeof Event>): ModelEvent | undefined {
  const { type, delta, response, item: raw, summary_index } = event;
  const usage = response?.usage && toUsage(response.usage);
  switch (type) {
    case "response.output_item.added": {
      const item = readItem(raw);
      return item && { type: "itemAdded", item };
    }
    case "response.output_item.done": {
      const item = readItem(raw);
      if (item) return { type: "itemDone", item };
      if (v.is(RequiredItem, raw)) throw new ModelFailure("stream", `The provider sent a malformed ${raw.type}`);
      return undefined;
    }
    case "response.output_text.delta":
      return { type: "delta", of: "message", delta };
    case "response.reasoning_summary_part.added":
      return summary_index > 0 ? { type: "delta", of: "summary", delta: "\n\n" } : undefined;
    case "response.reasoning_summary_text.delta":
      return { type: "delta", of: "summary", delta };
    case "response.reasoning_text.delta":
      return { type: "delta", of: "reasoning", delta };
    case "response.completed":
      // Gateways end every stream with this event, and tell inside it how the reply really ended.
      if (v.is(ReportedError, response?.error)) throw streamFailure(response.error);
      if (response?.incomplete_details?.reason) throw incompleteReply(response.incomplete_details.reason, usage);
      if (response?.status && !isNormalFinish(response.status)) throw incompleteReply(response.status, usage);
      return {
        type: "completed",
        usage,
        endTurn: response?.end_turn ?? true,
      };
    case "response.incomplete":
      throw incompleteReply(response?.incomplete_details?.reason ?? "no reason given", usage);
    case "response.failed":
      throw streamFailure(response?.error);
    case "error":
      throw streamFailure(event);
    default:
      // Gateways report a failure as a bare `{ error }`.
      if (!type && event.error) throw streamFailure(event);
      return undefined;
  }
}

/**
 * A call that the provider has not marked as completed waits for the next event, which shows whether the reply's end
 * cut it. A connection that is lost says nothing against a call that had arrived.
 */
export async function* readResponses(stream: AsyncIterable<string>, model: ModelInfo): AsyncGenerator<ModelEvent> {
  const waiting: ModelEvent[] = [];
  let cutStatus: string | undefined;
  try {
    for await (const data of stream) {
      const parsed = v.safeParse(Event, data);
      if (!parsed.success) continue;
      const event = readEvent(checkNesting(parsed.output, "The provider's reply"));
      if (!event) continue;
      const status = v.is(ItemWithStatus, parsed.output) ? parsed.output.item.status : undefined;
      if (event.type === "itemDone" && event.item.type !== "web_search_call" && isCut(status)) cutStatus = status;
      if (event.type === "completed") checkReplyFits(event.usage, model);
      if (event.type === "completed" && cutStatus) throw incompleteReply(cutStatus, event.usage);
      yield* waiting.splice(0);
      // The stream is read on, because only its ending tells whether the context is full.
      if (cutStatus) continue;
      if (event.type === "itemDone" && isToolCall(event.item) && status !== "completed") waiting.push(event);
      else yield event;
    }
  } catch (error) {
    if (!(error instanceof ModelFailure)) yield* waiting;
    throw error;
  }
  yield* waiting;
}
