// What agents send each other, as items of the recipient's history.
import * as v from "valibot";
import { newMessage, textPart } from "../../model/history.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { SubAgent } from "../../rollout/subagents.ts";
import type { Payload } from "../../tools/agents/contracts.ts";

export const ROOT = "/root";

type Kind = "NEW_TASK" | "MESSAGE" | "FINAL_ANSWER";

const TaskMail = v.object({
  type: v.literal("agent_message"),
  content: v.looseTuple([v.object({ text: v.pipe(v.string(), v.startsWith("Message Type: NEW_TASK")) })]),
});

export const isTask = (item: HistoryItem): boolean => v.is(TaskMail, item);

export function mail(kind: Kind, author: string, recipient: string, { text, isSealed }: Payload): HistoryItem {
  const head = `Message Type: ${kind}\nTask name: ${recipient}\nSender: ${author}\nPayload:\n`;
  const sealed = { type: "encrypted_content", encrypted_content: text };
  const content = isSealed ? [textPart(head), sealed] : [textPart(head + text)];
  const item = { type: "agent_message", id: `amsg_${Bun.randomUUIDv7()}`, author, recipient, content } as const;
  return item;
}

/** Tells an agent's parent how its turn ended. An interrupt is no news. */
export function endNotice({ status, path, thread_id }: SubAgent, hasMail: boolean): HistoryItem | undefined {
  if (typeof status === "string") return undefined;
  if (hasMail) {
    const answer = "completed" in status ? status.completed : `The turn failed: ${status.errored}`;
    return mail("FINAL_ANSWER", path, path.slice(0, path.lastIndexOf("/")), { text: answer });
  }
  const facts = JSON.stringify({ agent_id: thread_id, status });
  return newMessage("user", `<subagent_notification>\n${facts}\n</subagent_notification>`);
}
