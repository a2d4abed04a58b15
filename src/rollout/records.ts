// The lines of a rollout, in the format that Codex reads and writes. docs/threads.md describes it.
import * as v from "valibot";
import type { TokenUsage } from "../protocol/items.ts";

/** Rises when an older codEx could no longer read what this one writes. Codex's own rollouts have none. */
export const FORMAT_VERSION = 1;

/** A line is kept whole, known or not, so that a fork copies it faithfully. Each fold validates what it uses. */
export interface RolloutRecord {
  timestamp?: string;
  ordinal?: number;
  type: string;
  payload: Record<string, unknown>;
}

const MetaSchema = v.object({
  id: v.pipe(v.string(), v.uuid()),
  timestamp: v.string(),
  cwd: v.string(),
  originator: v.optional(v.string()),
  cli_version: v.optional(v.string()),
  /** A string for a person's thread, an object for a sub-agent's. */
  source: v.optional(v.unknown()),
  thread_source: v.nullish(v.string()),
  model_provider: v.nullish(v.string()),
  forked_from_id: v.nullish(v.string()),
  git: v.nullish(v.object({ branch: v.nullish(v.string()) })),
  history_mode: v.optional(v.string()),
  /** The history starts with the beginning of another file. */
  history_base: v.nullish(v.object({ thread_id: v.string(), end_ordinal_exclusive: v.number() })),
  format_version: v.optional(v.number()),
});

export type Meta = v.InferOutput<typeof MetaSchema>;

export function metaIn({ type, payload }: RolloutRecord): Meta | undefined {
  return type === "session_meta" && v.is(MetaSchema, payload) ? v.parse(MetaSchema, payload) : undefined;
}

export function isSubAgentSource(source: unknown): boolean {
  return v.is(v.object({ subagent: v.unknown() }), source);
}

export function isPaginated(meta: Meta): boolean {
  return meta.history_mode === "paginated";
}

export function event(type: string, fields: Record<string, unknown>): RolloutRecord {
  return { type: "event_msg", payload: { type, ...fields } };
}

/** The type of an `event_msg`, or else of the line. */
export function kindOf(record: RolloutRecord): unknown {
  return record.type === "event_msg" ? record.payload.type : record.type;
}

const count = v.optional(v.number(), 0);

export const StoredUsage = v.pipe(
  v.object({
    input_tokens: count,
    cached_input_tokens: count,
    cache_write_input_tokens: count,
    output_tokens: count,
    reasoning_output_tokens: count,
    total_tokens: count,
  }),
  v.transform(
    (usage): TokenUsage => ({
      inputTokens: usage.input_tokens,
      cachedInputTokens: usage.cached_input_tokens,
      cacheWriteInputTokens: usage.cache_write_input_tokens,
      outputTokens: usage.output_tokens,
      reasoningOutputTokens: usage.reasoning_output_tokens,
      totalTokens: usage.total_tokens,
    }),
  ),
);

export function storedUsage(usage: TokenUsage): Required<v.InferInput<typeof StoredUsage>> {
  return {
    input_tokens: usage.inputTokens,
    cached_input_tokens: usage.cachedInputTokens,
    cache_write_input_tokens: usage.cacheWriteInputTokens,
    output_tokens: usage.outputTokens,
    reasoning_output_tokens: usage.reasoningOutputTokens,
    total_tokens: usage.totalTokens,
  };
}
