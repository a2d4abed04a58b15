import type { AgentEvent, ThreadInfo } from "../protocol/agent.ts";

/** One way of showing a run. */
export interface Printer {
  begin(thread: ThreadInfo): void;
  event(event: AgentEvent): void;
  /** The model's last message, once the turn has completed. */
  answer?(text: string): void;
}

export type Print = (fd: number, text: string) => void;
