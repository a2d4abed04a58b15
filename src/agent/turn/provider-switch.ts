// A thread that moves to another provider takes along all that the new one can read. The move is a record, so rewinding
// past it brings back the rest.

import type { Provider } from "../../model/providers.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import { compactedRecord, conversationOf, providerRecord } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { RolloutRecord } from "../../rollout/records.ts";
import type { Turn } from "./turn.ts";

/** A sealed history holds a summary that only its provider can decrypt. */
const isSealed = (history: HistoryItem[]): boolean => history.some(({ type }) => type === "compaction");

/** Reasoning, searches and ids mean something only to the provider that made them. */
function portable(history: HistoryItem[]): HistoryItem[] {
  return history.flatMap((item): HistoryItem[] => {
    if (item.type === "message") return [{ ...item, id: undefined, phase: undefined }];
    return "call_id" in item && !item.type.startsWith("tool_search") ? [{ ...item, id: undefined }] : [];
  });
}

/** The history as if no summary had been sealed. One stays sealed if the rollout lacks what came before it. */
function unsealed(records: RolloutRecord[]): { history: HistoryItem[]; isWhole: boolean } {
  const start = records.findIndex(({ type }) => type === "response_item" || type === "compacted");
  const seals = (record: RolloutRecord) => record.type === "compacted" && isSealed(conversationOf([record]).history);
  const kept = records.filter((record, index) => index === start || !seals(record));
  const { history } = conversationOf(kept);
  return { history, isWhole: !(kept.some(seals) && isSealed(history)) };
}

/** Returns whether the thread had to move. */
export function switchProvider(turn: Turn, log: ThreadLog, { id, wire_api }: Provider): boolean {
  const { history: present, provider = log.meta.model_provider ?? id } = log.conversation;
  if (provider === id && !(wire_api === "chat" && isSealed(present))) return false;

  const { history, isWhole } = isSealed(present) ? unsealed(log.records) : { history: present, isWhole: true };
  log.append(...(history.length > 0 ? [compactedRecord("", portable(history))] : []), providerRecord(id));
  if (!isWhole) {
    const message = `The start of this thread is kept only as a summary that ${id} cannot decrypt. The model sees your messages from that part, but not the work that was done.`;
    turn.warn(message);
  }
  return true;
}
