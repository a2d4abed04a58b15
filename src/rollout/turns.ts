// The records that bound a turn, where turns begin in a rollout, and what is left after a rollback.
import * as v from "valibot";
import type { Turn } from "../protocol/items.ts";
import { kindOf, loadRecord, outlineOf, type RolloutRecord, storeRecord } from "./records.ts";

export const turnStartRecord = (turnId: string, contextWindow: number | null): RolloutRecord => ({
  // The writer dates every line, but the time of a turn's start is needed from memory too.
  timestamp: new Date().toISOString(),
  ...storeRecord("task_started", {
    turn_id: turnId,
    started_at: Math.floor(Date.now() / 1000),
    model_context_window: contextWindow,
  }),
});

export interface TurnContext {
  turnId: string;
  cwd: string;
  approvalPolicy: string | object;
  sandboxMode: "read-only" | "workspace-write" | "danger-full-access";
  model: string;
  effort: string | undefined;
}

export function turnContextRecord({ turnId, approvalPolicy, sandboxMode, ...rest }: TurnContext): RolloutRecord {
  const policies = { approval_policy: approvalPolicy, sandbox_policy: { type: sandboxMode } };
  return storeRecord("turn_context", { turn_id: turnId, ...policies, ...rest });
}

export function turnEndRecord({ id, status, error, changed, durationMs }: Omit<Turn, "items" | "plan">): RolloutRecord {
  const ending = { turn_id: id, changed, completed_at: Math.floor(Date.now() / 1000), duration_ms: durationMs };
  if (status === "interrupted") return storeRecord("turn_aborted", ending);
  return storeRecord("task_complete", { ...ending, error: error ?? undefined });
}

const UserItem = v.object({ item: v.object({ type: v.literal("UserMessage") }) });

/** A message whose content is damaged still counts, so that rollbacks remove the turns that they removed before. */
export function isUserMessage(record: RolloutRecord): boolean {
  const kind = kindOf(record);
  return kind === "user_message" || (kind === "item_completed" && v.is(UserItem, outlineOf(record)));
}

/** The index at which each turn with a message from the user begins. A steer begins no turn. */
export function userTurnStarts(records: RolloutRecord[]): number[] {
  const starts: number[] = [];
  let openedAt: number | undefined;
  records.forEach((record, index) => {
    const kind = kindOf(record);
    if (kind === "task_started") openedAt = index;
    else if (kind === "task_complete" || kind === "turn_aborted") openedAt = undefined;
    else if (isUserMessage(record) && starts.at(-1) !== (openedAt ?? index)) {
      // Early rollouts mark no turns, and have the model's copy of a message just before the transcript's.
      starts.push(openedAt ?? (isModelsCopy(records[index - 1]) ? index - 1 : index));
    }
  });
  return starts;
}

function isModelsCopy(record: RolloutRecord | undefined): boolean {
  const item = record && loadRecord(record, "response_item")?.value;
  return item?.type === "message" && item.role === "user";
}

export interface LiveRecords {
  /** The records that no rollback has removed. */
  records: RolloutRecord[];
  /** What each rewind that is still in force removed, and from where. */
  rewinds: Map<string, { at: number; removed: RolloutRecord[] }>;
}

/** Every record adds to the thread, except a rollback, its undoing, and the history that is restated for Codex. */
export function isAddition(record: RolloutRecord): boolean {
  const kind = kindOf(record);
  if (kind === "compacted") return !outlineOf(record).for_codex;
  return kind !== "thread_rolled_back" && kind !== "rewind_undone";
}

/** A rollback removes whole turns, with any compaction inside them. */
export function applyRecord(live: LiveRecords, record: RolloutRecord): void {
  if (isAddition(record)) {
    live.records.push(record);
    return;
  }
  const loaded = loadRecord(record, "thread_rolled_back", "rewind_undone");
  if (!loaded) return;
  const { kind, value } = loaded;
  if (kind === "thread_rolled_back") {
    const [at = live.records.length] = value.num_turns >= 1 ? userTurnStarts(live.records).slice(-value.num_turns) : [];
    const removed = live.records.splice(at);
    if (value.rewind_id !== undefined) live.rewinds.set(value.rewind_id, { at, removed });
  } else {
    const { at = 0, removed = [] } = live.rewinds.get(value.rewind_id) ?? {};
    live.records = [...live.records.slice(0, at), ...removed, ...live.records.slice(at)];
    live.rewinds.delete(value.rewind_id);
  }
}

export function liveRecordsOf(records: RolloutRecord[]): LiveRecords {
  const live: LiveRecords = { records: [], rewinds: new Map() };
  for (const record of records) applyRecord(live, record);
  return live;
}
