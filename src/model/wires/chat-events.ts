// Reads a Chat Completions stream as history items. Tool calls wait for the end of the reply, so a cut one never runs.
import * as v from "valibot";
import type { HistoryItem, ProviderData } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { ModelFailure, streamFailure } from "../failures.ts";
import { checkReplyFits } from "../local/window.ts";
import { incompleteReply, isNormalFinish } from "./finish-reasons.ts";
import type { ModelEvent } from "./wire.ts";

const text = v.nullish(v.string(), "");
const count = v.fallback(v.number(), 0);

const CallDelta = v.object({
  index: v.nullish(v.number()),
  id: text,
  function: v.nullish(v.object({ name: text, arguments: text }), {}),
  extra_content: v.optional(v.unknown()),
});

const joined = (parts: { text: string }[]): string => parts.map((part) => part.text).join("");
const PartsAsText = v.union([text, v.pipe(v.array(v.object({ text })), v.transform(joined))]);

/** Mistral sends a list of parts, among which is its thinking. */
const Content = v.union([
  v.pipe(
    text,
    v.transform((given) => ({ text: given, thinking: "" })),
  ),
  v.pipe(
    v.array(v.object({ text, thinking: v.optional(PartsAsText, "") })),
    v.transform((parts) => ({ text: joined(parts), thinking: parts.map((part) => part.thinking).join("") })),
  ),
]);

const ReasoningDetail = v.record(v.string(), v.unknown());
type ReasoningDetail = v.InferOutput<typeof ReasoningDetail>;

const Delta = v.object({
  content: v.optional(Content, ""),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_details: v.nullish(v.fallback(v.array(ReasoningDetail), []), []),
  extra_content: v.optional(v.unknown()),
  tool_calls: v.nullish(v.array(CallDelta), []),
});

const Usage = v.pipe(
  v.object({
    prompt_tokens: count,
    prompt_tokens_details: v.nullish(v.object({ cached_tokens: count, cache_write_tokens: count })),
    // These are DeepSeek's and Kimi's names for the cached tokens.
    prompt_cache_hit_tokens: count,
    cached_tokens: count,
    completion_tokens: count,
    completion_tokens_details: v.nullish(v.object({ reasoning_tokens: count })),
    total_tokens: count,
  }),
  v.transform(
    (usage): TokenUsage => ({
      inputTokens: usage.prompt_tokens,
      cachedInputTokens:
        usage.prompt_tokens_details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens,
      cacheWriteInputTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
      outputTokens: usage.completion_tokens,
      reasoningOutputTokens: usage.completion_tokens_details?.reasoning_tokens ?? 0,
      totalTokens: usage.total_tokens || usage.prompt_tokens + usage.completion_tokens,
    }),
  ),
);

const Chunk = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    choices: v.nullish(
      v.array(
        v.object({
          delta: v.nullish(Delta, {}),
          finish_reason: text,
          usage: v.nullish(Usage),
          error: v.optional(v.unknown()),
        }),
      ),
      [],
    ),
    usage: v.nullish(Usage),
    error: v.optional(v.unknown()),
  }),
);

/** The type of a reasoning part says which field it came in. A server refuses the field that is not its own. */
export const REASONING_FIELDS = { reasoning_text: "reasoning_content", text: "reasoning" } as const;

type Kind = "message" | keyof typeof REASONING_FIELDS;
type Call = {
  index: number | null | undefined;
  call_id: string;
  name: string;
  arguments: string;
  extra_content: unknown;
};

/** Returns the field for a history item, which has none if the provider attached nothing. */
function attached(extra_content: unknown, details: ReasoningDetail[]): { provider_data?: ProviderData } {
  if (!extra_content && details.length === 0) return {};
  return { provider_data: { extra_content, reasoning_details: details.length > 0 ? details : undefined } };
}

function itemOf(kind: Kind, text: string, data?: { provider_data?: ProviderData }): HistoryItem {
  return kind === "message"
    ? { type: "message", role: "assistant", content: [{ type: "output_text", text }], ...data }
    : { type: "reasoning", summary: [], content: [{ type: kind, text }] };
}

/** The message or reasoning that is being streamed. An item ends where text of another kind begins. */
class StreamedText {
  private kind: Kind = "message";
  private text = "";

  *add(kind: Kind, delta: string): Generator<ModelEvent> {
    // The blank lines that templates put between reasoning, text and calls do not begin an item.
    const continues = this.text !== "" && kind === this.kind;
    if (!(continues ? delta : delta.trim())) return;
    if (!continues) {
      yield* this.end();
      this.kind = kind;
      yield { type: "itemAdded", item: itemOf(kind, "") };
    }
    this.text += delta;
    yield { type: "delta", of: kind === "message" ? kind : "reasoning", delta };
  }

  *end(data?: { provider_data?: ProviderData }): Generator<ModelEvent> {
    if (this.text) yield { type: "itemDone", item: itemOf(this.kind, this.text, data) };
    this.text = "";
  }
}

/** Some servers give every call the same index, or none, so a new id, or a name with neither, begins a new call too. */
function addToCalls(
  calls: Call[],
  { index, id, function: part, extra_content }: v.InferOutput<typeof CallDelta>,
): void {
  const call = calls.findLast((call) => call.index === index);
  if (!call || (part.name && (id ? id !== call.call_id : typeof index !== "number"))) {
    calls.push({ index, call_id: id, ...part, extra_content });
    return;
  }
  call.name ||= part.name;
  call.arguments += part.arguments;
  call.extra_content ??= extra_content;
}

/** A block of reasoning is streamed in pieces, and its signature holds only for the whole. */
function addToDetails(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : undefined;
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push(piece);
    return;
  }
  const whole = `${last[field] ?? ""}${piece[field] ?? ""}`;
  for (const [name, value] of Object.entries(piece)) last[name] ||= value;
  last[field] = whole;
}

export async function* readChat(stream: AsyncIterable<string>, model: ModelInfo): AsyncGenerator<ModelEvent> {
  const streamed = new StreamedText();
  const calls: Call[] = [];
  const details: ReasoningDetail[] = [];
  let extraContent: unknown;
  let usage: TokenUsage | undefined;
  let finishReason = "";
  for await (const data of stream) {
    if (data === "[DONE]") {
      finishReason ||= "stop";
      break;
    }
    if (!data) continue;
    const chunk = v.safeParse(Chunk, data);
    if (!chunk.success) throw new ModelFailure("stream", "The provider sent a malformed part of its reply");
    if (chunk.output.error) throw streamFailure(chunk.output.error);
    usage = chunk.output.usage ?? usage;
    for (const { delta, finish_reason, error, ...choice } of chunk.output.choices) {
      if (error) throw streamFailure(error);
      usage = chunk.output.usage ?? choice.usage ?? usage;
      const thinking = delta.reasoning_content || delta.content.thinking;
      yield* streamed.add(thinking ? "reasoning_text" : "text", thinking || delta.reasoning);
      yield* streamed.add("message", delta.content.text + delta.refusal);
      for (const piece of delta.reasoning_details) addToDetails(details, piece);
      extraContent = delta.extra_content ?? extraContent;
      for (const call of delta.tool_calls) addToCalls(calls, call);
      // A gateway may close every stream with a `stop` of its own, which does not undo a failure.
      if (finish_reason && (!finishReason || isNormalFinish(finishReason))) finishReason = finish_reason;
    }
  }
  if (!finishReason) return;
  checkReplyFits(usage, model);
  if (!isNormalFinish(finishReason)) throw incompleteReply(finishReason, usage);
  // The details of the reasoning are kept on the first call, or else on the message.
  yield* streamed.end(attached(extraContent, calls.length > 0 ? [] : details));
  for (const { index: _, extra_content, ...call } of calls) {
    yield { type: "itemDone", item: { type: "function_call", ...call, ...attached(extra_content, details.splice(0)) } };
  }
  yield { type: "completed", usage, endTurn: true };
}
