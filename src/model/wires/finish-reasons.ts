// Classifies finish reasons. An unknown reason is a failure, so that it never passes for success.
import type { TokenUsage } from "../../protocol/items.ts";
import { type FailureKind, ModelFailure } from "../failures.ts";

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
const OUTPUT_LIMIT = ["length", "max_tokens", "max_output_tokens"];
/** A filtered request would be refused again. */
const FILTERED = ["content_filter", "sensitive", "safety", "refusal", "prohibited_content", "guardrail_intervened"];
const MAX_REASON_LENGTH = 200;

export function isNormalFinish(finishReason: string): boolean {
  return NORMAL.includes(finishReason.toLowerCase());
}

function kindOf(finishReason: string): FailureKind {
  if (CONTEXT_FULL.includes(finishReason)) return "overflow";
  if (OUTPUT_LIMIT.includes(finishReason)) return "outputLimit";
  return FILTERED.includes(finishReason) ? "fatal" : "stream";
}

export function incompleteReply(
  finishReason: string,
  usage: TokenUsage | undefined,
  explanation?: string,
): ModelFailure {
  const reason = explanation ? `${finishReason}: ${explanation}` : finishReason;
  const message = `The reply was cut short (${reason.slice(0, MAX_REASON_LENGTH)})`;
  return Object.assign(new ModelFailure(kindOf(finishReason.toLowerCase()), message), { usage });
}
