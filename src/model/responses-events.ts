// Reads the events of a Responses API stream. Those of unknown kinds are ignored.

import * as v from "valibot";
import { checkNesting } from "../host/documents.ts";
import { maybe } from "../host/lenient.ts";
import type { TokenUsage } from "../protocol/items.ts";
import type { ModelInfo } from "./catalog.ts";
import { ModelFailure, streamFailure } from "./failures.ts";
import { readItem } from "./history.ts";
import { checkReplyFits } from "./window.ts";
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
        usage: maybe(Usage),
        end_turn: maybe(v.boolean()),
        error: v.optional(v.unknown()),
        incomplete_details: maybe(v.object({ reason: v.string() })),
      }),
    ),
  }),
);

/** Without one of these, a reply would pass for a finished one that says something else. */
const Essential = v.object({ type: v.picklist(["message", "function_call", "custom_tool_call"]) });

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

function readEvent(data: string): ModelEvent | undefined {
  const parsed = v.safeParse(Event, data);
  if (!parsed.success) return undefined;
  const { type, delta, response, item: raw, summary_index } = checkNesting(parsed.output, "The provider's reply");
  switch (type) {
    case "response.output_item.added": {
      const item = readItem(raw);
      return item && { type: "itemAdded", item };
    }
    case "response.output_item.done": {
      const item = readItem(raw);
      if (item) return { type: "itemDone", item };
      if (v.is(Essential, raw)) throw new ModelFailure("stream", `The provider sent a malformed ${raw.type}`);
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
      return {
        type: "completed",
        usage: response?.usage && toUsage(response.usage),
        endTurn: response?.end_turn ?? true,
      };
    case "response.incomplete":
      throw new ModelFailure(
        "stream",
        `The reply was cut short (${response?.incomplete_details?.reason ?? "no reason given"})`,
      );
    case "response.failed":
      throw streamFailure(response?.error);
    case "error":
      throw streamFailure(parsed.output);
    default:
      // Gateways report a failure as a bare `{ error }`.
      if (!type && parsed.output.error) throw streamFailure(parsed.output);
      return undefined;
  }
}

export async function* readResponses(stream: AsyncIterable<string>, model: ModelInfo): AsyncGenerator<ModelEvent> {
  for await (const data of stream) {
    const event = readEvent(data);
    if (event?.type === "completed") checkReplyFits(event.usage, model);
    if (event) yield event;
  }
}
