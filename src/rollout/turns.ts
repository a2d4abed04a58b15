// Where turns begin in a rollout, and what is left after a rollback.
import { kindOf, type RolloutRecord } from "./records.ts";

export function isUserMessage(record: RolloutRecord): boolean {
  const kind = kindOf(record);
  const item = record.payload.item as { type?: unknown } | null | undefined;
  return kind === "user_message" || (kind === "item_completed" && item?.type === "UserMessage");
}

/** The index at which each turn with a message from the user begins. A steer begins none. */
export function userTurnStarts(records: RolloutRecord[]): number[] {
  const starts: number[] = [];
  let openedAt: number | undefined;
  records.forEach((record, index) => {
    const kind = kindOf(record);
    if (kind === "task_started") openedAt = index;
    else if (kind === "task_complete" || kind === "turn_aborted") openedAt = undefined;
    else if (isUserMessage(record) && starts.at(-1) !== (openedAt ?? index)) {
      // Early rollouts mark no turns. There the model's copy of the message comes just before the person's.
      starts.push(openedAt ?? (records[index - 1]?.payload.role === "user" ? index - 1 : index));
    }
  });
  return starts;
}

export interface LiveRecords {
  /** The records that count: those that no rollback has removed. */
  records: RolloutRecord[];
  /** What each rewind that is still in force removed, and from where. */
  rewinds: Map<string, { at: number; removed: RolloutRecord[] }>;
}

/** False for a record that changes which of the earlier ones count, or that does not count itself. */
export function isAddition(record: RolloutRecord): boolean {
  const kind = kindOf(record);
  return kind !== "thread_rolled_back" && kind !== "rewind_undone" && !record.payload.for_codex;
}

/** A rollback removes whole turns, with any compaction inside them. */
export function applyRecord(live: LiveRecords, record: RolloutRecord): void {
  const { num_turns: turns, rewind_id: id } = record.payload;
  const kind = kindOf(record);
  if (isAddition(record)) live.records.push(record);
  else if (kind === "thread_rolled_back") {
    const [at = live.records.length] =
      typeof turns === "number" && turns >= 1 ? userTurnStarts(live.records).slice(-turns) : [];
    const removed = live.records.splice(at);
    if (typeof id === "string") live.rewinds.set(id, { at, removed });
  } else if (kind === "rewind_undone" && typeof id === "string") {
    const { at = 0, removed = [] } = live.rewinds.get(id) ?? {};
    live.records = [...live.records.slice(0, at), ...removed, ...live.records.slice(at)];
    live.rewinds.delete(id);
  }
}

export function liveRecordsOf(records: RolloutRecord[]): LiveRecords {
  const live: LiveRecords = { records: [], rewinds: new Map() };
  for (const record of records) applyRecord(live, record);
  return live;
}
