// What a thread's log knows of its sub-agents. Each has a rollout of its own, which a `sub_agent` record points to.

import * as v from "valibot";
import { SANDBOX_MODES } from "../protocol/choices.ts";
import type { RolloutRecord } from "./records.ts";

const text = v.optional(v.string());

const SubAgentSchema = v.object({
  thread_id: v.string(),
  /** The thread that owns it. A fork copies these records, but not the sub-agents. */
  root_id: v.string(),
  parent_id: v.string(),
  path: v.string(),
  role: text,
  model: text,
  effort: text,
  /** The most that its role, or that of an agent above it, allows. */
  sandbox: v.optional(v.picklist(SANDBOX_MODES)),
  status: v.union([
    v.picklist(["running", "interrupted", "shutdown"]),
    v.object({ completed: v.string() }),
    v.object({ errored: v.string() }),
  ]),
  /** How many records of its rollout count. After a rewind, that is fewer than it holds. */
  length: v.number(),
});

export type SubAgent = v.InferOutput<typeof SubAgentSchema>;

export function subAgentRecord(agent: SubAgent): RolloutRecord {
  return { type: "sub_agent", payload: { ...agent } };
}

/** Each as it was last recorded. */
export function subAgentsOf(threadId: string, records: RolloutRecord[]): SubAgent[] {
  const states = records.flatMap(({ type, payload }) =>
    type === "sub_agent" && v.is(SubAgentSchema, payload) && payload.root_id === threadId ? [{ ...payload }] : [],
  );
  return [...new Map(states.map((agent) => [agent.thread_id, agent])).values()];
}
