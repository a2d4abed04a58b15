// What a turn's model requests have in common, whether they ask for a reply, a summary or a judgement.

import { usableContext } from "../../model/catalog/catalog.ts";
import { ModelClient } from "../../model/client.ts";
import { newMessage, textOf, textPart } from "../../model/history.ts";
import { withRetries } from "../../model/retry.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import type { Prompt } from "../../model/wires/wire.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import { usageRecord } from "../../rollout/conversation.ts";
import type { Turn } from "./turn.ts";

export function promptOf({ id, setup, bench: { log }, tools, outputSchema }: Turn): Prompt {
  return {
    model: setup.model,
    instructions: setup.instructions,
    history: log.conversation.history,
    tools: tools.offered,
    outputSchema,
    purpose: "turn",
    threadId: log.meta.id,
    turnId: id,
    subagent: setup.subagent,
    window: log.conversation.compactions,
  };
}

/** A question outside the conversation: one attempt, without tools, as cheap as the model allows. Gives the reply's text. */
export async function askApart(
  turn: Turn,
  question: Pick<Prompt, "model" | "instructions" | "outputSchema" | "subagent">,
  text: string,
  signal: AbortSignal,
): Promise<string> {
  const { config, client } = turn.setup;
  const settings = { ...config.settings, model_reasoning_effort: question.model.supported_reasoning_levels[0]?.effort };
  const history = [newMessage("user", [textPart(turn.bench.log.secrets.mask(text))])];
  // An id of its own keeps it apart from the thread's prompt cache.
  const prompt: Prompt = { ...promptOf(turn), ...question, threadId: Bun.randomUUIDv7(), history, tools: [] };
  let reply = "";
  for await (const event of new ModelClient(client.connection, { ...config, settings }).stream(prompt, signal)) {
    if (event.type === "itemDone" && event.item.type === "message") reply = textOf(event.item.content);
  }
  return reply;
}

export function retrying<T>(turn: Turn, attempt: () => Promise<T>): Promise<T> {
  const { client, config } = turn.setup;
  return withRetries(attempt, {
    provider: client.provider,
    outlastOutage: config.features.unbounded_connection_retries && turn.bench.frontEnd.source !== "exec",
    signal: turn.signal,
    announce: (message) => turn.report({ type: "retrying", message }),
  });
}

export function recordUsage(turn: Turn, last: TokenUsage): void {
  const { log } = turn.bench;
  const total = addUsage(log.conversation.usage?.total ?? NO_USAGE, last);
  const usage = { total, last, modelContextWindow: usableContext(turn.setup.model) };
  log.append(usageRecord(usage));
  turn.report({ type: "usage/updated", usage });
}
