// Folds a rollout into what the person sees.
import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import type { ItemTimes, ThreadItem, Turn, UserInput } from "../protocol/items.ts";
import { isPaginated, type Meta } from "./meta.ts";
import { kindOf, loadRecord, type RolloutRecord, storeRecord, type TypedRecord } from "./records.ts";
import { userTurnStarts } from "./turns.ts";

const ITEM_KINDS = ["item_completed", "user_message", "agent_message", "agent_reasoning"] as const;

/** Each kind of item record holds the times beside its own fields. */
const StoredTimes = v.object({ started_at_ms: maybe(v.number()), completed_at_ms: v.number() });

export function itemRecord(meta: Meta, turnId: string, item: ThreadItem, times: ItemTimes = {}): RolloutRecord {
  const { type, payload } = untimedRecord(meta, turnId, item);
  const { startedAtMs, completedAtMs = Date.now() } = times;
  return { type, payload: { ...payload, started_at_ms: startedAtMs, completed_at_ms: completedAtMs } };
}

/** Outside paginated rollouts, Codex shows and lists a thread by its plain message events. */
function untimedRecord(meta: Meta, turnId: string, item: ThreadItem): RolloutRecord {
  if (item.type === "agentMessage" && !isPaginated(meta)) return storeRecord("agent_message", item);
  if (item.type === "userMessage" && !isPaginated(meta)) return storeRecord("user_message", item);
  return storeRecord("item_completed", { threadId: meta.id, turn_id: turnId, item });
}

function itemOf({ kind, value }: TypedRecord<(typeof ITEM_KINDS)[number]>, defaultId: string): ThreadItem {
  switch (kind) {
    case "item_completed":
      return value.item;
    case "user_message":
      return { type: "userMessage", ...value, id: value.id ?? defaultId };
    case "agent_message":
      return { type: "agentMessage", ...value, id: value.id ?? defaultId };
    case "agent_reasoning":
      return { type: "reasoning", id: defaultId, summary: [value.text], content: [] };
  }
}

export function userInputOf(record: RolloutRecord): UserInput[] | undefined {
  const loaded = loadRecord(record, "item_completed", "user_message");
  const item = loaded && itemOf(loaded, "");
  return item?.type === "userMessage" ? item.content : undefined;
}

function turnIdAt(records: RolloutRecord[], start: number): string {
  const record = records[start];
  return (record && loadRecord(record, "task_started", "item_completed")?.value.turn_id) ?? `turn-${start}`;
}

function addItem(turn: Turn, item: ThreadItem, { payload }: RolloutRecord): void {
  turn.items.push(item);
  const { success, output } = v.safeParse(StoredTimes, payload);
  if (!success) return;
  turn.itemTimes ??= {};
  turn.itemTimes[item.id] = { startedAtMs: output.started_at_ms, completedAtMs: output.completed_at_ms };
}

/** A turn that was opened and never closed was cut off, unless it is the one named as running. */
export function transcriptOf(records: RolloutRecord[], runningTurnId?: string): Turn[] {
  const turns = new Map<string | undefined, Turn>();
  const starts = new Set(userTurnStarts(records));
  let latest: Turn | undefined;
  records.forEach((record, index) => {
    const isStart = kindOf(record) === "task_started";
    if (isStart || starts.has(index)) {
      const id = turnIdAt(records, index);
      const unclosed = id === runningTurnId ? "inProgress" : "interrupted";
      latest = {
        id,
        status: isStart ? unclosed : "completed",
        error: null,
        items: [],
        startedAt: loadRecord(record, "task_started")?.value.started_at,
      };
      turns.set(id, latest);
    }
    const loaded = loadRecord(record, "task_complete", "turn_aborted", "plan_update", ...ITEM_KINDS);
    // A background command or script reports under its own turn's id, even during a later turn.
    const namesTurn = loaded?.kind === "item_completed" || loaded?.kind === "plan_update";
    const turn = namesTurn ? turns.get(loaded.value.turn_id) : latest;
    if (!loaded || !turn) return;
    if (loaded.kind === "task_complete" || loaded.kind === "turn_aborted") {
      turn.completedAt = loaded.value.completed_at;
      turn.durationMs = loaded.value.duration_ms;
      turn.changed = loaded.value.changed;
    }
    if (loaded.kind === "task_complete") {
      turn.error = loaded.value.error ?? null;
      turn.status = turn.error ? "failed" : "completed";
    } else if (loaded.kind === "plan_update") {
      const { explanation, plan } = loaded.value;
      turn.plan ??= [];
      turn.plan.push({ explanation, steps: plan, itemsBefore: turn.items.length });
    } else if (loaded.kind !== "turn_aborted") addItem(turn, itemOf(loaded, `item-${index}`), record);
  });
  return [...turns.values()];
}

export interface UserTurn {
  id: string;
  message: UserInput[];
}

/** The turns that a message from the user began. Their places in this list number the rewind points. */
export function userTurns(records: RolloutRecord[]): UserTurn[] {
  return userTurnStarts(records).map((start, index, starts) => {
    const own = records.slice(start, starts[index + 1]).values();
    return { id: turnIdAt(records, start), message: own.map(userInputOf).find(Boolean) ?? [] };
  });
}
