// A search on the model's behalf. Of the thread, the service sees the person's last two messages and the replies between.
import { textOf } from "../../model/history.ts";
import { searchWeb } from "../../model/search-service.ts";
import type { HistoryItem, Message } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import { outputLimit, type ThreadSettings } from "../thread/settings.ts";
import { isFromPerson } from "./context.ts";
import type { Turn } from "./turn.ts";

const MESSAGE_TOKENS = 1000;

function latestExchange(history: HistoryItem[]): Message[] {
  const starts = history.flatMap((item, index) => (isFromPerson(item) ? [index] : [])).slice(-2);
  return history.slice(starts[0], (starts.at(-1) ?? -1) + 1).flatMap((item): Message[] => {
    if (item.type !== "message" || !(item.role === "assistant" || isFromPerson(item))) return [];
    const text = truncateMiddle(textOf(item.content), MESSAGE_TOKENS);
    return [
      {
        type: "message",
        role: item.role,
        content: [{ type: item.role === "user" ? "input_text" : "output_text", text }],
      },
    ];
  });
}

export function search(
  turn: Turn,
  log: ThreadLog,
  settings: ThreadSettings,
  commands: object,
  signal: AbortSignal,
): Promise<string> {
  const { client, config, model } = settings;
  const input = latestExchange(log.conversation.history);
  const request = {
    threadId: turn.threadId,
    turnId: turn.id,
    model,
    input,
    commands,
    maxOutputTokens: outputLimit(settings),
  };
  return searchWeb(client.connection, config, request, signal);
}
