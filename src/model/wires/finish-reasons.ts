// Classifies finish reasons. An unknown reason is a failure, so that it never passes for success.
import { ModelFailure } from "../failures.ts";

/** The normal reasons of OpenAI, and of Anthropic, Gemini, Cohere, Together and Hugging Face behind gateways. */
const NORMAL = [
  "stop",
  "tool_calls",
  "function_call",
  "completed",
  "end_turn",
  "stop_sequence",
  "tool_use",
  "complete",
  "tool_call",
  "eos",
  "eos_token",
];
const CONTEXT_FULL = ["model_length", "model_context_window_exceeded", "context_length_exceeded"];
/** A filtered request would be refused again. */
const FILTERED = ["content_filter", "sensitive", "safety", "refusal", "prohibited_content", "guardrail_intervened"];
const MAX_REASON_LENGTH = 200;

export function isNormalFinish(finishReason: string): boolean {
  return NORMAL.includes(finishReason.toLowerCase());
}

export function incompleteReply(finishReason: string, explanation?: string): ModelFailure {
  const word = finishReason.toLowerCase();
  const kind = CONTEXT_FULL.includes(word) ? "overflow" : FILTERED.includes(word) ? "fatal" : "stream";
  const reason = explanation ? `${finishReason}: ${explanation}` : finishReason;
  return new ModelFailure(kind, `The reply was cut short (${reason.slice(0, MAX_REASON_LENGTH)})`);
}
