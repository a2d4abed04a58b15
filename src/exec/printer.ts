// What the two ways of showing a run, as text and as JSON, have in common.
import type { AgentEvent } from "../protocol/events.ts";
import type { ThreadInfo } from "../protocol/threads.ts";

export interface Printer {
  begin(thread: ThreadInfo): void;
  event(event: AgentEvent): void;
  /** The model's last message, once the turn has completed. */
  answer?(text: string): void;
}

export type Print = (fd: number, text: string) => void;
