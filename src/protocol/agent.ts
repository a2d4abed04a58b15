// The one seam between the agent and a front end: requests go in, events and questions come out. All of it is JSON.
import type { JsonObject } from "./history.ts";
import type { FileChange, PlanStep, ThreadItem, ThreadUsage, Turn, UserInput } from "./items.ts";
import type { Consent, RestoreChoice, RewindPlace, RewindPoint, RewindPreview, RewindResult } from "./rewind.ts";
import type { ApprovalPolicy, ConfigRequest } from "./settings.ts";

/** A loaded thread, and the settings that its next turn will run under. */
export interface ThreadInfo {
  id: string;
  /** Its rollout; null when it is ephemeral. */
  path: string | null;
  forkedFromId: string | null;
  cwd: string;
  model: string;
  modelProvider: string;
  reasoningEffort: string | null;
  approvalPolicy: ApprovalPolicy;
  permissionProfile: string;
  writableRoots: string[];
  networkAccess: boolean;
  /** How much of the model's reasoning the person wants to see. */
  showReasoning: "none" | "summary" | "raw";
  usage: ThreadUsage | null;
  /** What was noticed while loading it. */
  warnings: string[];
}

export interface ThreadOptions {
  config: ConfigRequest;
  /** Store nothing. */
  ephemeral?: boolean;
  /** A label, for the rollout, of what started the thread. */
  threadSource?: string;
}

/** A stored thread: by its id or name, or the latest one in the thread's folder or anywhere. */
export type ThreadChoice = { idOrName: string } | { latest: "here" | "anywhere" };

type Method<Params, Result = null> = { params: Params; result: Result };

export interface Requests {
  "thread/start": Method<ThreadOptions, ThreadInfo>;
  "thread/resume": Method<ThreadOptions & { thread: ThreadChoice }, ThreadInfo>;
  "thread/fork": Method<ThreadOptions & { thread: ThreadChoice }, ThreadInfo>;
  "thread/turns/list": Method<{ threadId: string }, Turn[]>;
  /** Answers once the turn has begun; `turn/completed` tells how it ended. */
  "turn/start": Method<{ threadId: string; input: UserInput[]; outputSchema?: JsonObject }, { turnId: string }>;
  "turn/interrupt": Method<{ threadId: string }>;

  /** The points that have a snapshot, oldest first. */
  "rewind/list": Method<RewindPlace & { everyThread?: boolean }, RewindPoint[]>;
  "rewind/preview": Method<RewindPlace & RestoreChoice & { diff?: boolean }, RewindPreview>;
  "rewind/restore": Method<RewindPlace & RestoreChoice & Consent, RewindResult>;
  /** Null if there is nothing to undo. Without a thread, the undo is of the workspace's last restore. */
  "rewind/undo/preview": Method<RewindPlace & { diff?: boolean }, RewindPreview | null>;
  "rewind/undo": Method<RewindPlace & Consent, RewindResult>;
  "rewind/export": Method<RewindPlace & { number: number; folder: string }>;
}

export type TurnEvent =
  | { type: "turn/started" }
  | { type: "turn/completed"; status: Exclude<Turn["status"], "inProgress">; error: Turn["error"] }
  | { type: "turn/plan/updated"; explanation: string | null; plan: PlanStep[] }
  | { type: "item/started" | "item/completed"; item: ThreadItem }
  | { type: "item/delta"; itemId: string; of: "message" | "summary" | "reasoning" | "output"; delta: string }
  /** The stream broke off inside this item, which will never complete. */
  | { type: "item/abandoned"; itemId: string }
  | { type: "usage/updated"; usage: ThreadUsage }
  | { type: "retrying" | "warning"; message: string };

export type AgentEvent =
  | (TurnEvent & { threadId: string; turnId: string })
  /** In files. Only a snapshot or a restore that takes a while reports. */
  | { type: "snapshot/progress"; done: number; total: number };

export type Approval = { itemId: string; reason: string } & (
  | { type: "command"; argv: string[]; cwd: string; sandboxed: boolean; prefix?: string[] }
  /** `writes` are the files that would really change, with links resolved. */
  | { type: "fileChange"; changes: FileChange[]; writes: string[] }
);

export type Question = Approval & { threadId: string; turnId: string };

/** `acceptPrefix` adds the question's prefix to the rules. After `decline` the turn goes on; `cancel` ends it. */
export type Answer =
  { decision: "accept" | "acceptForSession" | "acceptPrefix" | "cancel" } | { decision: "decline"; reason?: string };

export interface FrontEnd {
  /** What the provider is told, such as `codex_exec`. */
  originator: string;
  /** What rollouts record. */
  source: "cli" | "exec" | "vscode";
  onEvent(event: AgentEvent): void;
  /** `withdrawn` fires when the answer is no longer wanted. */
  ask(question: Question, withdrawn: AbortSignal): Promise<Answer>;
}

export interface Agent {
  request<M extends keyof Requests>(method: M, params: Requests[M]["params"]): Promise<Requests[M]["result"]>;
  /** Interrupts every turn, ends every command and releases every thread. */
  close(): Promise<void>;
}
