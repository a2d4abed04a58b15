// What a turn's model requests have in common, whether they ask for a reply or for a summary.
import { usableContext } from "../model/catalog.ts";
import { withRetries } from "../model/retry.ts";
import { addUsage, NO_USAGE } from "../model/usage.ts";
import type { Prompt } from "../model/wire.ts";
import type { TokenUsage } from "../protocol/items.ts";
import { usageRecord } from "../rollout/conversation.ts";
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
