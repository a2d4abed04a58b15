// A search on the model's behalf. Of the thread, the service sees the person's last two messages and the replies between.
import { textOf } from "../../model/history.ts";
import { searchWeb } from "../../model/web-search.ts";
import type { HistoryItem, Message } from "../../protocol/history.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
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

export function search(turn: Turn, commands: object, maxOutputTokens: number, signal: AbortSignal): Promise<string> {
  const { client, config, model } = turn.setup;
  const { meta, conversation } = turn.bench.log;
  const input = latestExchange(conversation.history);
  const request = { threadId: meta.id, turnId: turn.id, model, input, commands, maxOutputTokens };
  return searchWeb(client.connection, config, request, signal);
}
