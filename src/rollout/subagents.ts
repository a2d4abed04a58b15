// What a thread's log knows of its sub-agents. Each has a rollout of its own, which a `sub_agent` record points to.
import { loadRecord, type RecordValue, type RolloutRecord, storeRecord } from "./records.ts";

export type SubAgent = RecordValue<"sub_agent">;

export const subAgentRecord = (agent: SubAgent): RolloutRecord => storeRecord("sub_agent", agent);

/** The thread's own sub-agents, each as it was last recorded. */
export function subAgentsOf(threadId: string, records: RolloutRecord[]): SubAgent[] {
  const states = records.flatMap((record) => loadRecord(record, "sub_agent")?.value ?? []);
  const own = states.filter((agent) => agent.root_id === threadId);
  return [...new Map(own.map((agent) => [agent.thread_id, agent])).values()];
}
