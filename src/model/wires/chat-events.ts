// Reads a Chat Completions stream as history items. Tool calls wait for the end of the reply, so a cut one never runs.
import * as v from "valibot";
import type { HistoryItem } from "../../protocol/history.ts";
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
});

const Delta = v.object({
  content: text,
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  tool_calls: v.nullish(v.array(CallDelta), []),
});

const Usage = v.pipe(
  v.object({
    prompt_tokens: count,
    prompt_tokens_details: v.nullish(v.object({ cached_tokens: count })),
    completion_tokens: count,
    completion_tokens_details: v.nullish(v.object({ reasoning_tokens: count })),
    total_tokens: count,
  }),
  v.transform(
    (usage): TokenUsage => ({
      inputTokens: usage.prompt_tokens,
      cachedInputTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
      cacheWriteInputTokens: 0,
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
      v.array(v.object({ delta: v.nullish(Delta, {}), finish_reason: text, error: v.optional(v.unknown()) })),
      [],
    ),
    usage: v.nullish(Usage),
    error: v.optional(v.unknown()),
  }),
);

/** The type of a reasoning part says which field it came in. A server refuses the field that is not its own. */
export const REASONING_FIELDS = { reasoning_text: "reasoning_content", text: "reasoning" } as const;

type Kind = "message" | keyof typeof REASONING_FIELDS;
type Call = { index: number | null | undefined; call_id: string; name: string; arguments: string };

function itemOf(kind: Kind, text: string): HistoryItem {
  return kind === "message"
    ? { type: "message", role: "assistant", content: [{ type: "output_text", text }] }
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

  *end(): Generator<ModelEvent> {
    if (this.text) yield { type: "itemDone", item: itemOf(this.kind, this.text) };
    this.text = "";
  }
}

/** Some servers give every call the same index, or none, so a new id begins a new call too. */
function addToCalls(calls: Call[], { index, id, function: part }: v.InferOutput<typeof CallDelta>): void {
  const call = calls.findLast((call) => call.index === index);
  if (!call || (id && part.name && id !== call.call_id)) {
    calls.push({ index, call_id: id, ...part });
    return;
  }
  call.name ||= part.name;
  call.arguments += part.arguments;
}

export async function* readChat(stream: AsyncIterable<string>, model: ModelInfo): AsyncGenerator<ModelEvent> {
  const streamed = new StreamedText();
  const calls: Call[] = [];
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
    for (const { delta, finish_reason, error } of chunk.output.choices) {
      if (error) throw streamFailure(error);
      yield* streamed.add(
        delta.reasoning_content ? "reasoning_text" : "text",
        delta.reasoning_content || delta.reasoning,
      );
      yield* streamed.add("message", delta.content + delta.refusal);
      for (const call of delta.tool_calls) addToCalls(calls, call);
      // A gateway may close every stream with a `stop` of its own, which does not undo a failure.
      if (finish_reason && (!finishReason || isNormalFinish(finishReason))) finishReason = finish_reason;
    }
  }
  if (!finishReason) return;
  checkReplyFits(usage, model);
  if (!isNormalFinish(finishReason)) throw incompleteReply(finishReason);
  yield* streamed.end();
  for (const { index: _, ...call } of calls) yield { type: "itemDone", item: { type: "function_call", ...call } };
  yield { type: "completed", usage, endTurn: true };
}
