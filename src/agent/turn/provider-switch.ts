// A thread that moves to another provider takes along all that the new one can read. The move is a record, so rewinding
// past it brings back the rest.

import { withoutProviderData } from "../../model/history.ts";
import { wireAbilities } from "../../model/wires/index.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import { compactedRecord, isSealed, providerRecord, unsealedHistory } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { Turn } from "./turn.ts";

/** Reasoning, searches, signatures and ids mean something only to the provider that made them. */
function portable(history: HistoryItem[]): HistoryItem[] {
  return history.flatMap(withoutProviderData).flatMap((item): HistoryItem[] => {
    if (item.type === "message") return [{ ...item, id: undefined, phase: undefined }];
    return "call_id" in item && !item.type.startsWith("tool_search") ? [{ ...item, id: undefined }] : [];
  });
}

/** Returns whether the thread had to move. */
export function switchProvider(turn: Turn, log: ThreadLog, { client, config }: ThreadSettings): boolean {
  const { id } = client.provider;
  const { history: present, provider = log.meta.model_provider ?? id } = log.conversation;
  if (provider === id && (wireAbilities(config.settings).sealsSummaries || !isSealed(present))) return false;

  const { history, isWhole } = isSealed(present) ? unsealedHistory(log.records) : { history: present, isWhole: true };
  log.append(...(history.length > 0 ? [compactedRecord("", portable(history))] : []), providerRecord(id));
  if (!isWhole) {
    const message = `The start of this thread is kept only as a summary that ${id} cannot decrypt. The model sees your messages from that part, but not the work that was done.`;
    turn.warn(message);
  }
  return true;
}
