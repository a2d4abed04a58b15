// Turns a session into the records of a rollout. A tool's output stays a tool's output, so the model never takes it
// for its own words or the user's.
import type { Secrets } from "../../host/secrets.ts";
import { newMessage } from "../../model/history.ts";
import { NO_USAGE } from "../../model/usage.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import { type RolloutRecord, storeRecord } from "../../rollout/records.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import type { SessionItem } from "./session-file.ts";

const TOOL_OUTPUT_TOKENS = 1000;
const MAX_TOOL_NAME = 64;

function historyOf(item: SessionItem, call_id: string): HistoryItem[] {
  if (item.type === "assistant") return [newMessage("assistant", item.text)];
  if (item.type !== "tool") return [newMessage("user", item.text)];
  const name = item.name.replace(/[^\w-]/g, "_").slice(0, MAX_TOOL_NAME);
  return [
    { type: "function_call", call_id, name, arguments: JSON.stringify(item.input ?? {}) },
    { type: "function_call_output", call_id, output: truncateMiddle(item.output, TOOL_OUTPUT_TOKENS) },
  ];
}

export function recordsOf(items: SessionItem[], secrets: Secrets): RolloutRecord[] {
  const records: RolloutRecord[] = [];
  let turn_id: string | undefined;
  let tokens = 0;
  const endTurn = () => (turn_id ? [storeRecord("task_complete", { turn_id })] : []);
  // Masking comes before cutting, or half a secret could stay.
  for (const [index, item] of secrets.maskAll(items).entries()) {
    const add = (...added: RolloutRecord[]) =>
      records.push(...added.map((record) => (item.timestamp ? { timestamp: item.timestamp, ...record } : record)));
    const history = historyOf(item, `call_imported_${index}`);
    tokens = (item.type === "summary" ? 0 : tokens) + estimateTokens(JSON.stringify(history));
    if (item.type === "user") {
      add(...endTurn());
      turn_id = Bun.randomUUIDv7();
      add(storeRecord("task_started", { turn_id, model_context_window: null }));
      add(storeRecord("user_message", { content: [{ type: "text", text: item.text }] }));
    }
    if (item.type === "assistant") add(storeRecord("agent_message", { text: item.text }));
    if (item.type === "summary") add(storeRecord("compacted", { summary: item.text, history }));
    else add(...history.map((entry) => storeRecord("response_item", entry)));
  }
  // With an estimate of its size, a session that is too long for the model is compacted before its next turn.
  const usage = { total: NO_USAGE, last: { ...NO_USAGE, totalTokens: tokens }, modelContextWindow: null };
  return [...records, storeRecord("token_count", usage), ...endTurn()];
}
