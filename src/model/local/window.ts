// Notices a full context where the server would not say so. Ollama drops the start of a long prompt, and llama.cpp
// can pass off a reply that ran out of room as a whole one.
import type { HistoryItem } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { ModelFailure } from "../failures.ts";
import { isToolCall, isToolOutput, textOf } from "../history.ts";
import { argumentsOf } from "../wires/plain.ts";
import type { Prompt } from "../wires/wire.ts";

const CHARACTERS_PER_TOKEN = 4;

function textOfItem(item: HistoryItem): string {
  if (isToolCall(item)) return argumentsOf(item);
  if (isToolOutput(item)) return textOf(item.output);
  return item.type === "message" ? textOf(item.content) : "";
}

export function checkPromptFits({ model, instructions, tools, history }: Prompt): void {
  if (!model.served_window) return;
  const schemas = tools.map(
    ({ description, input }) => description + (input.kind === "json" ? JSON.stringify(input) : ""),
  );
  const tokens = Math.ceil(
    [instructions, ...schemas, ...history.map(textOfItem)].join("").length / CHARACTERS_PER_TOKEN,
  );
  if (tokens < model.served_window) return;
  const sizes = `about ${tokens} tokens, and the server gives ${model.slug} a context of ${model.served_window}`;
  throw new ModelFailure("overflow", `The request holds ${sizes}. Send less, or give the model a larger context.`);
}

export function checkReplyFits(usage: TokenUsage | undefined, { slug, served_window: window }: ModelInfo): void {
  if (!window || !usage || usage.totalTokens < window) return;
  throw new ModelFailure(
    "overflow",
    `The reply ran out of room: the server gives ${slug} a context of ${window} tokens.`,
  );
}
