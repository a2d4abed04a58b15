// The headers by which Codex tells a provider which thread and turn a request belongs to.
import type { Prompt } from "./wire.ts";

export const LITE_HEADER = "x-openai-internal-codex-responses-lite";

/** A thread and its sub-agents are one session, and share the provider's prompt cache. */
export function sessionIdOf({ subagent, threadId }: Prompt): string {
  return subagent?.rootThreadId ?? threadId;
}

export function turnMetadata(prompt: Prompt): Record<string, string> {
  const { threadId, turnId, window, purpose } = prompt;
  const request_kind = purpose === "turn" ? "turn" : "compaction";
  const metadata = { session_id: sessionIdOf(prompt), thread_id: threadId, turn_id: turnId, request_kind };
  return { "x-codex-window-id": `${threadId}:${window}`, "x-codex-turn-metadata": JSON.stringify(metadata) };
}

export function codexHeaders(prompt: Prompt): Record<string, string> {
  return {
    "session-id": sessionIdOf(prompt),
    "thread-id": prompt.threadId,
    "x-client-request-id": prompt.threadId,
    "x-codex-beta-features": "remote_compaction_v2",
    // These two name the parts of a reply that the provider need not send.
    "x-codex-exclude": "tools,usage.attribution",
    "x-codex-exclude-stream-fields": "delta.sequence_number,reasoning.added.encrypted_content",
    ...turnMetadata(prompt),
    ...(prompt.subagent && {
      "x-openai-subagent": prompt.subagent.kind,
      "x-codex-parent-thread-id": prompt.subagent.parentThreadId,
    }),
    ...(prompt.model.use_responses_lite && { [LITE_HEADER]: "true" }),
  };
}
