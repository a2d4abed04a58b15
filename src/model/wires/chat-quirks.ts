// Rewrites Chat Completions messages to suit a provider's quirks.
import type { AssistantMessage, ChatMessage } from "./chat-messages.ts";
import type { Quirks } from "./quirks.ts";
import { CACHE_CONTROL, CONTINUE, shortCallId } from "./request-parts.ts";

type Rewrite = (messages: ChatMessage[]) => ChatMessage[];

/** Google documents this value for a call that Gemini did not make. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

function eachReply(change: (reply: AssistantMessage) => Partial<AssistantMessage>): Rewrite {
  return (messages) =>
    messages.map((message) => (message.role === "assistant" ? { ...message, ...change(message) } : message));
}

const orderRoles: Rewrite = (messages) => {
  const ordered = messages.flatMap((message, index): ChatMessage[] =>
    message.role === "user" && messages[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: "I have the results." }, message]
      : [message],
  );
  return ordered.at(-1)?.role === "assistant" ? [...ordered, { role: "user", content: CONTINUE }] : ordered;
};

const shortenCallIds: Rewrite = (messages) => {
  const short = (id: string) => (/^[a-z\d]{9}$/i.test(id) ? id : shortCallId(id));
  return messages.map((message) => {
    if (message.role === "tool") return { ...message, tool_call_id: short(message.tool_call_id) };
    if (message.role !== "assistant") return message;
    return { ...message, tool_calls: message.tool_calls?.map((call) => ({ ...call, id: short(call.id) })) };
  });
};

/** The marks go on the system message, on the last message, and on the one that ended the previous request. */
const markForCache: Rewrite = (messages) => {
  const marked = [0, messages.findLastIndex(({ role }) => role === "assistant") - 1, messages.length - 1];
  return messages.map((message, index) => {
    if (message.role === "assistant") return message;
    const { content } = message;
    const parts = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
    const isMarked = (at: number) => marked.includes(index) && at === parts.length - 1;
    return { ...message, content: parts.map((part, at) => (isMarked(at) ? { ...part, ...CACHE_CONTROL } : part)) };
  });
};

const REWRITES: [keyof Quirks, Rewrite][] = [
  ["needsStrictRoleOrder", orderRoles],
  ["needsShortCallIds", shortenCallIds],
  ["needsReasoningContent", eachReply(({ reasoning_content = "" }) => ({ reasoning_content }))],
  ["refusesReasoning", eachReply(() => ({ reasoning_content: undefined, reasoning: undefined }))],
  [
    "needsCallSignatures",
    eachReply(({ tool_calls }) => ({
      tool_calls: tool_calls?.map((call, index) =>
        index > 0 ? call : { ...call, extra_content: call.extra_content ?? UNSIGNED },
      ),
    })),
  ],
  ["needsCacheControl", markForCache],
];

export function withQuirks(messages: ChatMessage[], given: Quirks): ChatMessage[] {
  const quirks = { ...given };
  // A server that has sent `reasoning_content` once is likely to want it on every reply.
  quirks.needsReasoningContent ||= messages.some((message) => "reasoning_content" in message);
  quirks.needsCacheControl &&= !quirks.refusesCacheControl;
  return REWRITES.reduce((rewritten, [quirk, rewrite]) => (quirks[quirk] ? rewrite(rewritten) : rewritten), messages);
}
