// Which endings of a reply mean that it is whole. Any other is a failure, so a word that is new never passes for success.
import { ModelFailure } from "../failures.ts";

/** OpenAI's words, and those of the models behind gateways: Anthropic, Gemini, Cohere, Together and Hugging Face. */
const WHOLE = [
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
/** The same request would be refused again. */
const FILTERED = ["content_filter", "sensitive", "safety", "refusal", "prohibited_content", "guardrail_intervened"];
const MAX_ENDING = 200;

export function isWhole(ending: string): boolean {
  return WHOLE.includes(ending.toLowerCase());
}

export function cutShort(ending: string): ModelFailure {
  const word = ending.toLowerCase();
  const kind = CONTEXT_FULL.includes(word) ? "overflow" : FILTERED.includes(word) ? "fatal" : "stream";
  return new ModelFailure(kind, `The reply was cut short (${ending.slice(0, MAX_ENDING)})`);
}
