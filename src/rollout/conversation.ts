// The first fold over a rollout: what the model sees, and all else that a turn needs of the past.
import * as v from "valibot";
import { readItem } from "../model/history.ts";
import type { HistoryItem } from "../protocol/history.ts";
import type { ThreadUsage } from "../protocol/items.ts";
import { event, kindOf, type RolloutRecord, StoredUsage, storedUsage } from "./records.ts";
import { isUserMessage } from "./turns.ts";

export interface Conversation {
  history: HistoryItem[];
  usage: ThreadUsage | null;
  /** The size of the context when the provider last told it, and how many items of the history that covers. */
  measured: { tokens: number; items: number };
  /** The model of the latest turn. */
  model: string | undefined;
  /** The provider that can read the history, if that is not the one that the thread began with. */
  provider: string | undefined;
  compactions: number;
  /** The text of the latest compaction's summary. */
  summary: string | undefined;
  hasUserMessage: boolean;
  /** The payload of the latest `goal` record. */
  goal: unknown;
}

const TokenInfo = v.object({
  total_token_usage: StoredUsage,
  last_token_usage: StoredUsage,
  model_context_window: v.nullish(v.number(), null),
});

/** Without a replacement, the longer history is still a true one. */
const Compacted = v.object({ message: v.string(), replacement_history: v.array(v.unknown()) });

export function usageRecord({ total, last, modelContextWindow }: ThreadUsage): RolloutRecord {
  const info = {
    total_token_usage: storedUsage(total),
    last_token_usage: storedUsage(last),
    model_context_window: modelContextWindow,
  };
  return event("token_count", { info, rate_limits: null });
}

export function compactedRecord(summary: string, history: HistoryItem[]): RolloutRecord {
  return { type: "compacted", payload: { message: summary, replacement_history: history } };
}

export function providerRecord(id: string): RolloutRecord {
  return { type: "provider", payload: { model_provider: id } };
}

export function advance(conversation: Conversation, record: RolloutRecord): void {
  const { payload } = record;
  conversation.hasUserMessage ||= isUserMessage(record);
  switch (kindOf(record)) {
    case "response_item": {
      const item = readItem(payload);
      if (item) conversation.history.push(item);
      break;
    }
    case "compacted":
      if (!v.is(Compacted, payload)) break;
      conversation.history = payload.replacement_history.flatMap((raw) => readItem(raw) ?? []);
      conversation.measured = { tokens: 0, items: 0 };
      conversation.summary = payload.message || conversation.summary;
      conversation.compactions++;
      break;
    case "token_count": {
      const info = v.safeParse(TokenInfo, payload.info);
      if (!info.success) break;
      const { total_token_usage: total, last_token_usage: last, model_context_window } = info.output;
      conversation.usage = { total, last, modelContextWindow: model_context_window ?? null };
      // A server that does not count reports zeros.
      if (last.totalTokens > 0)
        conversation.measured = { tokens: last.totalTokens, items: conversation.history.length };
      break;
    }
    case "goal":
      conversation.goal = payload;
      break;
    case "provider":
      if (typeof payload.model_provider === "string") conversation.provider = payload.model_provider;
      break;
    case "turn_context":
      if (typeof payload.model === "string") conversation.model = payload.model;
      break;
  }
}

export function conversationOf(records: RolloutRecord[]): Conversation {
  const conversation: Conversation = {
    history: [],
    usage: null,
    measured: { tokens: 0, items: 0 },
    model: undefined,
    provider: undefined,
    compactions: 0,
    summary: undefined,
    hasUserMessage: false,
    goal: undefined,
  };
  // Most of a long thread's items have been replaced, and need not be read.
  const replacedUpTo = records.findLastIndex(({ type, payload }) => type === "compacted" && v.is(Compacted, payload));
  records.forEach((record, index) => {
    if (index > replacedUpTo || record.type !== "response_item") advance(conversation, record);
  });
  return conversation;
}
