// Folds a rollout into what the person sees.
import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import type { ItemTimes, ThreadItem, Turn, UserInput } from "../protocol/items.ts";
import { inMemory } from "./deferred-record.ts";
import { isPaginated, type Meta } from "./meta.ts";
import { kindOf, loadRecord, outlineOf, type RolloutRecord, storeRecord, type TypedRecord } from "./records.ts";
import { userTurnStarts } from "./turns.ts";

const ITEM_KINDS = ["item_completed", "user_message", "agent_message", "agent_reasoning"] as const;
const TURN_KINDS = ["task_complete", "turn_aborted", "plan_update", ...ITEM_KINDS] as const;
const SHOWN_KINDS = new Set<unknown>(TURN_KINDS);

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

interface TurnRecords {
  first: RolloutRecord;
  /** The records that the person sees something of, each with its place in the thread. */
  shown: [record: RolloutRecord, index: number][];
}

/** Nothing large is decoded to tell which turn it belongs to. */
function recordsByTurn(records: RolloutRecord[]): Map<string, TurnRecords> {
  const turns = new Map<string, TurnRecords>();
  const starts = new Set(userTurnStarts(records));
  let latest: TurnRecords | undefined;
  records.forEach((record, index) => {
    const kind = kindOf(record);
    if (kind === "task_started" || starts.has(index)) {
      latest = { first: record, shown: [] };
      turns.set(turnIdAt(records, index), latest);
    }
    // A background command or script reports under its own turn's id, even during a later turn.
    const namesTurn = kind === "item_completed" || kind === "plan_update";
    const turn = namesTurn ? turns.get(String(outlineOf(record).turn_id)) : latest;
    if (SHOWN_KINDS.has(kind)) turn?.shown.push([record, index]);
  });
  return turns;
}

function addRecord(turn: Turn, record: RolloutRecord, index: number): void {
  const loaded = loadRecord(record, ...TURN_KINDS);
  if (!loaded) return;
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
}

/** The turns of a thread, of which only those that are asked for are decoded. */
export class Transcript {
  private readonly byTurn: Map<string, TurnRecords>;

  constructor(
    records: RolloutRecord[],
    private readonly runningTurnId?: string,
  ) {
    this.byTurn = recordsByTurn(records);
  }

  get turnIds(): string[] {
    return [...this.byTurn.keys()];
  }

  /** An id that the thread lacks is passed over. */
  turns(ids: string[] = this.turnIds): Turn[] {
    return ids.flatMap((id) => this.turn(id) ?? []);
  }

  /** A turn that was opened and never closed was cut off, unless it is the one that is running. */
  private turn(id: string): Turn | undefined {
    const { first, shown = [] } = this.byTurn.get(id) ?? {};
    if (!first) return undefined;
    const unclosed = id === this.runningTurnId ? "inProgress" : "interrupted";
    const status = kindOf(first) === "task_started" ? unclosed : "completed";
    const startedAt = loadRecord(first, "task_started")?.value.started_at;
    const turn: Turn = { id, status, error: null, items: [], startedAt };
    for (const [record, index] of shown) for (const whole of inMemory(record)) addRecord(turn, whole, index);
    return turn;
  }
}

export const transcriptOf = (records: RolloutRecord[]): Turn[] => new Transcript(records).turns();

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
