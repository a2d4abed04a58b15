// Where turns begin in a rollout, and what is left after a rollback.
import { kindOf, type RolloutRecord } from "./records.ts";

function isUserMessage(record: RolloutRecord): boolean {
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

/** Adds a record to those that count. A rollback instead removes whole turns, with any compaction inside them. */
export function applyRecord(live: RolloutRecord[], record: RolloutRecord): void {
  if (kindOf(record) !== "thread_rolled_back") {
    live.push(record);
    return;
  }
  const turns = Number(record.payload.num_turns);
  if (turns > 0) live.length = userTurnStarts(live).slice(-turns)[0] ?? live.length;
}
