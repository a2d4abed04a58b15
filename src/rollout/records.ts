// The kinds of record in a rollout, each with its codec. docs/threads.md describes the format, which is Codex's.
// A record is held as the line that stores it, and is decoded only for a reader that asks for its kind. So a fork copies
// unknown and damaged records faithfully, and a resume does not decode what a compaction has replaced.
import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import { SANDBOX_MODES } from "../protocol/choices.ts";
import type { HistoryItem } from "../protocol/history.ts";
import type { ThreadItem, ThreadUsage, TokenUsage } from "../protocol/items.ts";
import { type Codec, codec, verbatim } from "./codec.ts";
import { readStoredItem } from "./history-items.ts";
import { MetaSchema } from "./meta.ts";
import { loadItem, plainAgentMessage, plainUserMessage, StoredItem, storeItem } from "./stored-items.ts";

/** The type of `payload` has no fields, so that it can be read only through a codec. */
export interface RolloutRecord {
  timestamp?: string;
  ordinal?: number;
  type: string;
  payload: object;
  /** It is present if the payload is still in its file. */
  outline?: Outline;
}

/** The fields that tell where a record belongs. Of a payload that is still in its file, `message` is known only if it is empty. */
export interface Outline {
  type?: unknown;
  message?: unknown;
  for_codex?: unknown;
  turn_id?: unknown;
  item?: unknown;
}

export function parseRecord(line: string): RolloutRecord | undefined {
  try {
    const record: Partial<RolloutRecord> = JSON.parse(line);
    const isWhole = typeof record.type === "string" && typeof record.payload === "object" && record.payload !== null;
    return isWhole ? (record as RolloutRecord) : undefined;
  } catch {
    return undefined;
  }
}

/** The payload, or as much of it as is known without reading it. */
export const outlineOf = (record: RolloutRecord): Outline => record.outline ?? record.payload;

const text = v.string();
const count = v.optional(v.number(), 0);

const StoredUsage = v.object({
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
  reasoning_output_tokens: count,
  total_tokens: count,
  estimated_cost: maybe(v.object({ usd: v.number(), tokens: v.number() })),
});

const loadUsage = (stored: v.InferOutput<typeof StoredUsage>): TokenUsage => ({
  inputTokens: stored.input_tokens,
  cachedInputTokens: stored.cached_input_tokens,
  cacheWriteInputTokens: stored.cache_write_input_tokens,
  outputTokens: stored.output_tokens,
  reasoningOutputTokens: stored.reasoning_output_tokens,
  totalTokens: stored.total_tokens,
  ...(stored.estimated_cost && { cost: stored.estimated_cost }),
});

const storeUsage = (usage: TokenUsage): v.InferOutput<typeof StoredUsage> => ({
  input_tokens: usage.inputTokens,
  cached_input_tokens: usage.cachedInputTokens,
  cache_write_input_tokens: usage.cacheWriteInputTokens,
  output_tokens: usage.outputTokens,
  reasoning_output_tokens: usage.reasoningOutputTokens,
  total_tokens: usage.totalTokens,
  ...(usage.cost && { estimated_cost: usage.cost }),
});

const changed = maybe(
  v.object({ files: v.number(), added: v.number(), removed: v.number(), isPartial: maybe(v.boolean()) }),
);

const EndTimes = { completed_at: maybe(v.number()), duration_ms: maybe(v.number()) };

/** These kinds are the `type` of the line. */
const LINES = {
  session_meta: verbatim(MetaSchema.entries),
  response_item: { load: readStoredItem, store: (item: HistoryItem) => ({ ...item }) },
  turn_context: verbatim(
    {
      turn_id: maybe(text),
      cwd: maybe(text),
      approval_policy: v.optional(v.unknown()),
      sandbox_policy: maybe(v.object({ type: text })),
      model: maybe(text),
      effort: maybe(text),
    },
    { summary: "auto" },
  ),
  /** A compaction without a replacement is skipped, since the longer history is still a true one. */
  compacted: codec(
    v.object({ message: text, replacement_history: v.array(v.unknown()) }),
    (stored): { summary: string; history: HistoryItem[]; isForCodex?: true } => ({
      summary: stored.message,
      history: stored.replacement_history.flatMap((item) => readStoredItem(item) ?? []),
    }),
    ({ summary, history, isForCodex }) => ({ message: summary, replacement_history: history, for_codex: isForCodex }),
  ),
  provider: verbatim({ model_provider: text }),
  memory_mode: verbatim({ memory_mode: text }),
  goal: verbatim({
    goal: v.fallback(
      v.nullable(
        v.object({
          objective: text,
          status: v.picklist(["active", "paused", "blocked", "budgetLimited", "complete"]),
          tokenBudget: v.nullable(v.number()),
          tokensUsed: v.number(),
          timeUsedSeconds: v.number(),
          createdAt: v.number(),
          updatedAt: v.number(),
        }),
      ),
      null,
    ),
    thread_tokens: v.number(),
  }),
  sub_agent: verbatim({
    thread_id: text,
    /** The thread that owns the sub-agent. A fork copies these records, but not the sub-agents. */
    root_id: text,
    parent_id: text,
    path: text,
    role: v.optional(text),
    model: v.optional(text),
    effort: v.optional(text),
    /** The widest sandbox that its role, and that of each agent above it, allows. */
    sandbox: v.optional(v.picklist(SANDBOX_MODES)),
    status: v.union([
      v.picklist(["running", "interrupted", "shutdown"]),
      v.object({ completed: text }),
      v.object({ errored: text }),
    ]),
    /** How many records of its rollout count. After a rewind, the rollout holds more. */
    length: v.number(),
  }),
  rewind_undone: verbatim({ rewind_id: text }),
};

/** These kinds are the `type` of the payload, in a line of the type `event_msg`. */
const EVENTS = {
  task_started: verbatim({
    turn_id: maybe(text),
    started_at: maybe(v.number()),
    model_context_window: maybe(v.nullable(v.number())),
  }),
  task_complete: verbatim(
    {
      turn_id: maybe(text),
      error: maybe(v.object({ message: text, kind: maybe(text), httpStatus: maybe(v.number()) })),
      changed,
      ...EndTimes,
    },
    { last_agent_message: null },
  ),
  turn_aborted: verbatim({ turn_id: maybe(text), changed, ...EndTimes }, { reason: "interrupted" }),
  user_message: plainUserMessage,
  agent_message: plainAgentMessage,
  agent_reasoning: verbatim({ text }),
  item_completed: codec(
    v.object({ turn_id: maybe(text), item: StoredItem }),
    (stored): { threadId?: string; turn_id?: string; item: ThreadItem } | undefined => {
      const item = loadItem(stored.item);
      return item && { turn_id: stored.turn_id, item };
    },
    ({ threadId, turn_id, item }) => ({
      thread_id: threadId,
      turn_id,
      item: storeItem(item),
    }),
  ),
  plan_update: verbatim({
    turn_id: maybe(text),
    explanation: v.nullish(text, null),
    plan: v.array(v.object({ step: text, status: v.picklist(["pending", "in_progress", "completed"]) })),
  }),
  token_count: codec(
    v.object({
      info: v.object({
        total_token_usage: StoredUsage,
        last_token_usage: StoredUsage,
        model_context_window: v.nullish(v.number(), null),
      }),
    }),
    ({ info }): ThreadUsage => ({
      total: loadUsage(info.total_token_usage),
      last: loadUsage(info.last_token_usage),
      modelContextWindow: info.model_context_window,
    }),
    (usage) => ({
      info: {
        total_token_usage: storeUsage(usage.total),
        last_token_usage: storeUsage(usage.last),
        model_context_window: usage.modelContextWindow,
      },
      rate_limits: null,
    }),
  ),
  thread_rolled_back: verbatim({ num_turns: v.fallback(v.number(), 0), rewind_id: maybe(text) }),
};

type Codecs = typeof LINES & typeof EVENTS;
export type RecordKind = keyof Codecs;
export type RecordValue<Kind extends RecordKind> = NonNullable<ReturnType<Codecs[Kind]["load"]>>;
export type TypedRecord<Kinds extends RecordKind> = {
  [Kind in Kinds]: { kind: Kind; value: RecordValue<Kind> };
}[Kinds];

const CODECS: { [Kind in RecordKind]: Codec<RecordValue<Kind>> } = { ...LINES, ...EVENTS };

const kindsIn = (table: object) =>
  new Map<unknown, RecordKind>(Object.keys(table).map((kind) => [kind, kind as RecordKind]));
const LINE_KINDS = kindsIn(LINES);
const EVENT_KINDS = kindsIn(EVENTS);

export function storeRecord<Kind extends RecordKind>(kind: Kind, value: RecordValue<Kind>): RolloutRecord {
  const payload = CODECS[kind].store(value);
  return kind in EVENTS ? { type: "event_msg", payload: { type: kind, ...payload } } : { type: kind, payload };
}

/** Tells the kind without decoding the record. Returns undefined for a kind that codEx does not know. */
export function kindOf(record: RolloutRecord): RecordKind | undefined {
  return record.type === "event_msg" ? EVENT_KINDS.get(outlineOf(record).type) : LINE_KINDS.get(record.type);
}

/** Returns undefined if the record is damaged, or is of none of these kinds. */
export function loadRecord<Kind extends RecordKind>(
  record: RolloutRecord,
  ...kinds: Kind[]
): TypedRecord<Kind> | undefined {
  const kind = kindOf(record) as Kind;
  const value = kinds.includes(kind) ? CODECS[kind].load(record.payload) : undefined;
  return value && { kind, value };
}
