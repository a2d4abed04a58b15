// The headers by which Codex tells a provider which thread and turn a request belongs to.
import type { Prompt } from "./wire.ts";

export function turnMetadata({ threadId, turnId, window, purpose }: Prompt): Record<string, string> {
  const request_kind = purpose === "turn" ? "turn" : "compaction";
  const metadata = { session_id: threadId, thread_id: threadId, turn_id: turnId, request_kind };
  return { "x-codex-window-id": `${threadId}:${window}`, "x-codex-turn-metadata": JSON.stringify(metadata) };
}

export function codexHeaders(prompt: Prompt): Record<string, string> {
  return {
    "session-id": prompt.threadId,
    "thread-id": prompt.threadId,
    "x-client-request-id": prompt.threadId,
    "x-codex-beta-features": "remote_compaction_v2",
    ...turnMetadata(prompt),
    ...(prompt.subagent && {
      "x-openai-subagent": prompt.subagent.kind,
      "x-codex-parent-thread-id": prompt.subagent.parentThreadId,
    }),
    ...(prompt.model.use_responses_lite && { "x-openai-internal-codex-responses-lite": "true" }),
  };
}
