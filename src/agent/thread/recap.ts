// Asks the model where a thread stands. The request has no tools, and adds nothing to the thread.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import type { ThreadItem } from "../../protocol/items.ts";
import type { Result } from "../../protocol/requests.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import instructions from "../prompts/recap.md" with { type: "text" };
import { messageLine } from "./input.ts";
import { sendSideRequest } from "./side-request.ts";
import type { Thread } from "./thread.ts";

const MAX_SUMMARY = 700;
const MAX_NEXT_ACTION = 200;
const MESSAGE_TOKENS = 800;
const CONVERSATION_TOKENS = 6000;

const fields = {
  summary: { type: "string", minLength: 1, maxLength: MAX_SUMMARY },
  next_action: { type: ["string", "null"], maxLength: MAX_NEXT_ACTION },
};

/** A local model may not keep to the lengths, so only a reply that is far past them is refused. */
const upTo = (length: number) => v.pipe(v.string(), v.trim(), v.maxLength(4 * length));
const reply = v.object({
  summary: v.pipe(upTo(MAX_SUMMARY), v.nonEmpty()),
  next_action: v.nullish(upTo(MAX_NEXT_ACTION)),
});

function messageIn(item: ThreadItem): string[] {
  if (item.type === "agentMessage") return [`Assistant: ${item.text}`];
  return item.type === "userMessage" ? [messageLine(item.content)] : [];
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
  const messages = thread
    .transcript()
    .turns()
    .flatMap(({ items }) => items.flatMap(messageIn));
  if (messages.length === 0) throw new UserError("There is nothing to recap yet.");
  const text = excerptOf(messages, Math.min(CONVERSATION_TOKENS, settings.model.context_window / 2));
  const answer = await sendSideRequest(log, settings, { instructions, text, fields, reply }, signal);
  if (!answer) throw new UserError("The model's reply was not a recap. Try /recap again.");
  return { summary: answer.summary, nextAction: answer.next_action || null };
}
