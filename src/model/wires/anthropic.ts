// Anthropic's Messages API. The same prompt always gives the same bytes.
import type * as Api from "@anthropic-ai/sdk/resources/messages";
import type { Config } from "../../config/config.ts";
import { readMessages } from "./anthropic-events.ts";
import { type Turn, turnsIn } from "./anthropic-turns.ts";
import { plainPrompt } from "./plain.ts";
import type { Quirks } from "./quirks.ts";
import { CACHE_CONTROL, maxOutputTokens, parametersOf, sentEffort } from "./request-parts.ts";
import type { Prompt, Wire } from "./wire.ts";

type Effort = NonNullable<Api.OutputConfig["effort"]>;

const SMALLEST_BUDGET = 1024;

/** What each of codEx's efforts is called here, and how many tokens it lets a model without efforts think for. */
const EFFORTS = new Map<string | undefined, { effort: Effort; budget: number }>([
  ["none", { effort: "low", budget: 0 }],
  ["minimal", { effort: "low", budget: SMALLEST_BUDGET }],
  ["low", { effort: "low", budget: 4000 }],
  ["medium", { effort: "medium", budget: 10_000 }],
  ["high", { effort: "high", budget: 16_000 }],
  ["xhigh", { effort: "xhigh", budget: 24_000 }],
  ["max", { effort: "max", budget: 32_000 }],
]);

/** A model with a budget cannot begin to think between a call and its answer, as it would after a thread has moved. */
function mayBeginThinking(turns: Turn[]): boolean {
  const asked = turns.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  const opening = turns[asked + 1]?.content[0];
  return !opening || opening.type === "thinking" || opening.type === "redacted_thinking";
}

function thinkingOption(
  style: Quirks["thinking"],
  wanted: number | undefined,
  maxTokens: number,
  turns: Turn[],
): Api.ThinkingConfigParam | undefined {
  if (style === "none" || wanted === 0) return undefined;
  if (style === "adaptive") return { type: "adaptive", display: "summarized" };
  // Thinking counts against `max_tokens`, so half of that is kept for the reply.
  const budget_tokens = Math.min(wanted ?? 0, Math.floor(maxTokens / 2));
  return budget_tokens >= SMALLEST_BUDGET && mayBeginThinking(turns) ? { type: "enabled", budget_tokens } : undefined;
}

/**
 * The last mark writes this prompt to the cache. The mark before it is where the previous request ended, which the
 * service would not find by itself from more than twenty blocks away.
 */
function markForCache(turns: Turn[]): void {
  for (const { content } of turns.filter((turn) => turn.role === "user").slice(-2)) {
    Object.assign(content.at(-1) ?? {}, CACHE_CONTROL);
  }
}

function messagesBody(given: Prompt, config: Config, quirks: Quirks): Api.MessageCreateParamsStreaming {
  const { model, instructions, history, tools, outputSchema: schema, forbidsCalls } = plainPrompt(given);
  const messages = turnsIn(history, model);
  if (!quirks.refusesCacheControl) markForCache(messages);
  const max_tokens = maxOutputTokens(model, quirks);
  const level = EFFORTS.get(sentEffort(model, config, quirks));
  const effort = quirks.thinking === "adaptive" && !quirks.refusesEffort ? level?.effort : undefined;
  const definitions = tools.map(
    (tool): Api.Tool => ({
      name: tool.name,
      description: tool.description,
      input_schema: { ...parametersOf(tool), type: "object" },
    }),
  );
  return {
    model: model.slug,
    max_tokens,
    // The tools come before the system prompt in the cache, so this mark lets other threads share both.
    system: instructions
      ? [{ type: "text", text: instructions, ...(!quirks.refusesCacheControl && CACHE_CONTROL) }]
      : undefined,
    tools: tools.length > 0 ? definitions : undefined,
    tool_choice: tools.length > 0 && forbidsCalls ? { type: "none" } : undefined,
    messages,
    thinking: thinkingOption(quirks.thinking, level?.budget, max_tokens, messages),
    output_config: effort || schema ? { effort, format: schema && { type: "json_schema", schema } } : undefined,
    stream: true,
  };
}

export const anthropic: Wire = { path: "messages", headers: () => ({}), body: messagesBody, read: readMessages };
