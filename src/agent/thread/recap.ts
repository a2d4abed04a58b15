// Asks the model where a thread stands. The request has no tools, and adds nothing to the thread.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { withoutIdeContext } from "../../protocol/ide-context.ts";
import type { ThreadItem } from "../../protocol/items.ts";
import type { Result } from "../../protocol/requests.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import instructions from "../prompts/recap.md" with { type: "text" };
import { TurnModel } from "../turn/model.ts";
import { Turn } from "../turn/turn.ts";
import type { Thread } from "./thread.ts";

const MAX_SUMMARY = 700;
const MAX_NEXT_ACTION = 200;
const MESSAGE_TOKENS = 800;
const CONVERSATION_TOKENS = 6000;

const outputSchema = {
  type: "object",
  properties: {
    summary: { type: "string", minLength: 1, maxLength: MAX_SUMMARY },
    next_action: { type: ["string", "null"], maxLength: MAX_NEXT_ACTION },
  },
  required: ["summary", "next_action"],
  additionalProperties: false,
};

/** A local model may not keep to the lengths, so only a reply that is far past them is refused. */
const upTo = (length: number) => v.pipe(v.string(), v.trim(), v.maxLength(4 * length));
const Reply = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ summary: v.pipe(upTo(MAX_SUMMARY), v.nonEmpty()), next_action: v.nullish(upTo(MAX_NEXT_ACTION)) }),
);

function messageIn(item: ThreadItem): string[] {
  if (item.type === "agentMessage") return [`Assistant: ${item.text}`];
  if (item.type !== "userMessage") return [];
  const parts = withoutIdeContext(item.content).map((part) => (part.type === "text" ? part.text : "[image]"));
  return [`User: ${parts.join("\n")}`];
}

/** The first message, which says what the thread is for, and as many of the latest as fit. */
function excerptOf([first = "", ...rest]: string[], room: number): string {
  const latest: string[] = [];
  for (const message of rest.reverse()) {
    const cut = truncateMiddle(message, MESSAGE_TOKENS);
    room -= estimateTokens(cut);
    if (room < 0) break;
    latest.push(cut);
  }
  const gap = latest.length < rest.length ? ["[Messages are left out here.]"] : [];
  return [truncateMiddle(first, MESSAGE_TOKENS), ...gap, ...latest.reverse()].join("\n\n");
}

export async function recap(thread: Thread, signal: AbortSignal): Promise<Result<"thread/recap">> {
  const { log, settings } = thread;
  const { model } = settings;
  const messages = thread.transcript().flatMap(({ items }) => items.flatMap(messageIn));
  if (messages.length === 0) throw new UserError("There is nothing to recap yet.");
  const excerpt = excerptOf(messages, Math.min(CONVERSATION_TOKENS, (model.context_window ?? Infinity) / 2));
  // This turn never starts, and only lends the request its ids.
  const asker = new TurnModel(new Turn(log, () => {}), log, settings, false, undefined);
  const reply = v.safeParse(Reply, await asker.askApart({ model, instructions, outputSchema }, excerpt, signal));
  if (!reply.success) throw new UserError("The model's reply was not a recap. Try /recap again.");
  return { summary: reply.output.summary, nextAction: reply.output.next_action || null };
}
