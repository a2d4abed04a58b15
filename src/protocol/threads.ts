// Stored threads, as a front end lists and manages them.
import type { ConfigRequest } from "./settings.ts";

export interface ThreadSummary {
  id: string;
  name: string | null;
  /** The start of the first message. */
  preview: string;
  cwd: string;
  branch: string | null;
  /** Its rollout. */
  path: string;
  modelProvider: string;
  /** The kind of front end that began it. */
  source: string;
  /** In seconds since 1970. */
  createdAt: number;
  updatedAt: number;
  archived: boolean;
}

/** A thread as a server has it. `waiting` is for a person's answer; an `inactive` one is not loaded. */
export interface ThreadActivity extends ThreadSummary {
  state: "waiting" | "working" | "ready" | "inactive";
  /** What a loaded one was asked for with. */
  config?: ConfigRequest;
}

export interface ThreadQuery {
  /** The `nextCursor` of the page before. */
  cursor?: string;
  limit?: number;
  /** Only the threads that began in this folder. */
  cwd?: string;
  archived?: boolean;
  /** Sought in the name, the first message, the branch and the id. */
  searchTerm?: string;
  sortKey?: "updated_at" | "created_at";
}

/** Newest first. A page may be short, or even empty, and still have a next one. */
export interface ThreadPage {
  data: ThreadSummary[];
  nextCursor: string | null;
}

export interface Goal {
  threadId: string;
  objective: string;
  status: "active" | "paused" | "blocked" | "budgetLimited" | "complete";
  tokenBudget: number | null;
  /** Input that was not cached, and output. */
  tokensUsed: number;
  timeUsedSeconds: number;
  /** In seconds since 1970. */
  createdAt: number;
  updatedAt: number;
}

export type GoalChange = Partial<Pick<Goal, "objective" | "status" | "tokenBudget">>;
