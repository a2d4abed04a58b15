// Folds a rollout into what the model sees, and all else that a turn needs of the past.
import type { HistoryItem } from "../protocol/history.ts";
import type { ThreadUsage } from "../protocol/items.ts";
import type { Goal } from "../protocol/threads.ts";
import { kindOf, loadRecord, outlineOf, type RolloutRecord, storeRecord } from "./records.ts";
import { isUserMessage, liveRecordsOf } from "./turns.ts";

export interface Conversation {
  history: HistoryItem[];
  usage: ThreadUsage | null;
  /** The size of the context when the provider last told it, and how many items of the history that covers. */
  measured: { tokens: number; items: number };
  /** The model of the latest turn. */
  model?: string;
  /** The provider that can read the history, if the thread has moved from the one that it began with. */
  provider?: string;
  compactions: number;
  /** The text of the latest compaction's summary. */
  summary?: string;
  hasUserMessage: boolean;
  /** When the latest turn began, and when the latest one with a message from the user did. */
  startedAt: { turn?: string; userTurn?: string };
  /** The goal as it was last recorded, and the tokens that the whole thread had used by then. */
  goal?: { state: Omit<Goal, "threadId">; threadTokens: number };
}

export const usageRecord = (usage: ThreadUsage): RolloutRecord => storeRecord("token_count", usage);

export const compactedRecord = (summary: string, history: HistoryItem[]): RolloutRecord =>
  storeRecord("compacted", { summary, history });

export const providerRecord = (id: string): RolloutRecord => storeRecord("provider", { model_provider: id });

export const goalRecord = (goal: Goal | null, threadTokens: number): RolloutRecord =>
  storeRecord("goal", { goal, thread_tokens: threadTokens });

export function advance(conversation: Conversation, record: RolloutRecord): void {
  const { startedAt } = conversation;
  if (kindOf(record) === "task_started") startedAt.turn = record.timestamp;
  if (isUserMessage(record)) {
    conversation.hasUserMessage = true;
    startedAt.userTurn = startedAt.turn ?? record.timestamp;
  }
  const loaded = loadRecord(record, "response_item", "compacted", "token_count", "goal", "provider", "turn_context");
  if (!loaded) return;
  const { kind, value } = loaded;
  switch (kind) {
    case "response_item":
      conversation.history.push(value);
      break;
    case "compacted":
      conversation.history = value.history;
      conversation.measured = { tokens: 0, items: 0 };
      conversation.summary = value.summary || conversation.summary;
      conversation.compactions++;
      break;
    case "token_count":
      conversation.usage = value;
      // A server that does not count tokens reports zeros.
      if (value.last.totalTokens > 0)
        conversation.measured = { tokens: value.last.totalTokens, items: conversation.history.length };
      break;
    case "goal":
      conversation.goal = value.goal ? { state: value.goal, threadTokens: value.thread_tokens } : undefined;
      break;
    case "provider":
      conversation.provider = value.model_provider;
      break;
    case "turn_context":
      conversation.model = value.model ?? conversation.model;
      break;
  }
}

export function conversationOf(records: RolloutRecord[]): Conversation {
  const conversation: Conversation = {
    history: [],
    usage: null,
    measured: { tokens: 0, items: 0 },
    compactions: 0,
    hasUserMessage: false,
    startedAt: {},
  };
  // Most of a long thread's items and turn contexts have been replaced, and need not be decoded.
  const lastCompaction = records.findLastIndex(
    (record) => record.type === "compacted" && loadRecord(record, "compacted"),
  );
  const lastContext = records.findLastIndex((record) => loadRecord(record, "turn_context")?.value.model);
  const lastSummary = records.findLastIndex(
    (record) => record.type === "compacted" && outlineOf(record).message !== "" && loadRecord(record, "compacted"),
  );
  records.forEach((record, index) => {
    if (record.type === "compacted" && index < lastCompaction && index !== lastSummary) {
      conversation.compactions++;
      return;
    }
    if (record.type === "response_item" && index < lastCompaction) return;
    if (record.type === "turn_context" && index < lastContext) return;
    advance(conversation, record);
  });
  return conversation;
}

/** A sealed history holds a summary that only its provider can decrypt. */
export const isSealed = (history: HistoryItem[]): boolean => history.some(({ type }) => type === "compaction");

/** The history as if no summary had been sealed. A summary stays sealed if the rollout lacks what came before it. */
export function unsealedHistory(records: RolloutRecord[]): { history: HistoryItem[]; isWhole: boolean } {
  const start = records.findIndex((record) => kindOf(record) === "response_item" || kindOf(record) === "compacted");
  const seals = (record: RolloutRecord) => isSealed(loadRecord(record, "compacted")?.value.history ?? []);
  const kept = records.filter((record, index) => index === start || !seals(record));
  const { history } = conversationOf(kept);
  return { history, isWhole: !(kept.some(seals) && isSealed(history)) };
}

/** A side conversation inherits the model's history and the usage, but neither the transcript nor the goal. */
export function sideConversationRecords(parentRecords: RolloutRecord[]): RolloutRecord[] {
  return liveRecordsOf(parentRecords).records.filter((record) =>
    record.type === "event_msg" ? kindOf(record) === "token_count" : kindOf(record) !== "goal",
  );
}
