// Cutting a conversation in place, and taking that back. Each is one record, so a crash leaves it done or not done.
import type { ThreadLog } from "./log.ts";
import { storeRecord } from "./records.ts";

/** Codex knows nothing of undoing, and counts turns otherwise, so it is told outright what the history now is. */
function restateForCodex(log: ThreadLog): void {
  log.append(storeRecord("compacted", { summary: "", history: log.conversation.history, isForCodex: true }));
  log.sync();
}

export function rollBack(log: ThreadLog, turns: number, rewindId: string): void {
  log.append(storeRecord("thread_rolled_back", { num_turns: turns, rewind_id: rewindId }));
  restateForCodex(log);
}

/** The turns come back in their old place, before any that were added since. */
export function undoRollBack(log: ThreadLog, rewindId: string): void {
  log.append(storeRecord("rewind_undone", { rewind_id: rewindId }));
  restateForCodex(log);
}
