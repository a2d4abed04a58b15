// The second fold over a rollout: what the person sees.
import * as v from "valibot";
import type { ThreadItem, Turn, UserInput } from "../protocol/items.ts";
import { event, isPaginated, kindOf, type Meta, type RolloutRecord } from "./records.ts";
import { loadItem, storeItem } from "./stored-items.ts";
import { userTurnStarts } from "./turns.ts";

const texts = v.nullish(v.array(v.string()), []);
const PlainMessage = v.object({
  message: v.string(),
  phase: v.nullish(v.string()),
  images: texts,
  local_images: texts,
});
const TurnError = v.object({ message: v.string() });

/** Outside paginated rollouts, Codex shows and lists a thread by its plain message events. */
export function itemRecord(meta: Meta, turnId: string, item: ThreadItem): RolloutRecord {
  if (item.type === "agentMessage" && !isPaginated(meta)) {
    return event("agent_message", { message: item.text, phase: item.phase });
  }
  if (item.type === "userMessage" && !isPaginated(meta)) {
    return event("user_message", {
      message: item.content.flatMap((input) => (input.type === "text" ? input.text : [])).join("\n"),
      images: item.content.flatMap((input) => (input.type === "image" ? input.url : [])),
      local_images: item.content.flatMap((input) => (input.type === "localImage" ? input.path : [])),
    });
  }
  const fields = { thread_id: meta.id, turn_id: turnId, item: storeItem(item), completed_at_ms: Date.now() };
  return event("item_completed", fields);
}

export function turnEndRecord({ id, status, error }: Omit<Turn, "items">): RolloutRecord {
  if (status === "interrupted") return event("turn_aborted", { turn_id: id, reason: "interrupted" });
  return event("task_complete", { turn_id: id, last_agent_message: null, error: error ?? undefined });
}

export function itemOf(record: RolloutRecord, id: string): ThreadItem | undefined {
  const kind = kindOf(record);
  const { payload } = record;
  if (kind === "item_completed") return loadItem(payload.item);
  if (kind === "agent_reasoning" && typeof payload.text === "string") {
    return { type: "reasoning", id, summary: [payload.text], content: [] };
  }
  if ((kind !== "user_message" && kind !== "agent_message") || !v.is(PlainMessage, payload)) return undefined;
  const { message: text, phase, images, local_images } = v.parse(PlainMessage, payload);
  if (kind === "agent_message") return { type: "agentMessage", id, text, phase: phase ?? undefined };
  const content: UserInput[] = [
    ...images.map((url) => ({ type: "image" as const, url })),
    ...local_images.map((path) => ({ type: "localImage" as const, path })),
    { type: "text", text },
  ];
  return { type: "userMessage", id, content };
}

function turnIdAt(records: RolloutRecord[], start: number): string {
  const id = records[start]?.payload.turn_id;
  return typeof id === "string" ? id : `turn-${start}`;
}

/** A turn that was opened and never closed was cut off, unless it is the one named as running. */
export function transcriptOf(records: RolloutRecord[], runningTurnId?: string): Turn[] {
  const turns = new Map<unknown, Turn>();
  const starts = new Set(userTurnStarts(records));
  let latest: Turn | undefined;
  records.forEach((record, index) => {
    const kind = kindOf(record);
    const { turn_id: turnId, error } = record.payload;
    if (kind === "task_started" || starts.has(index)) {
      const id = turnIdAt(records, index);
      const unclosed = id === runningTurnId ? "inProgress" : "interrupted";
      latest = { id, status: kind === "task_started" ? unclosed : "completed", error: null, items: [] };
      turns.set(id, latest);
    }
    // A background command completes under its own turn's id, even during a later turn.
    const turn = kind === "item_completed" ? turns.get(turnId) : latest;
    if (!turn) return;
    if (kind === "task_complete") {
      turn.error = v.is(TurnError, error) ? { message: error.message } : null;
      turn.status = turn.error ? "failed" : "completed";
    }
    const item = itemOf(record, `item-${index}`);
    if (item) turn.items.push(item);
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
    const item = own.map((record) => itemOf(record, "")).find((each) => each?.type === "userMessage");
    return { id: turnIdAt(records, start), message: item?.content ?? [] };
  });
}
