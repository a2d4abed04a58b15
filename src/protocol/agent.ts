// The one seam between the agent and a front end: requests go in, events and questions come out. All of it is JSON.

import type {
  AccountStatus,
  LocalServer,
  ModelOffer,
  RateLimits,
  SignedOut,
  SignIn,
  StartedSignIn,
} from "./account.ts";
import type { ExtensionRequests, HookRun } from "./extensions.ts";
import type { JsonObject } from "./history.ts";
import type { FileChange, PlanStep, ThreadItem, ThreadUsage, Turn, UserInput } from "./items.ts";
import type { Elicitation, ElicitationAnswer, McpServerStatus } from "./mcp.ts";
import type { Consent, RestoreChoice, RewindPlace, RewindPoint, RewindPreview, RewindResult } from "./rewind.ts";
import type { ApprovalPolicy, CollaborationMode, ConfigEdit, ConfigRequest, ConfigView } from "./settings.ts";
import type { Goal, GoalChange, ThreadPage, ThreadQuery, ThreadSummary } from "./threads.ts";
import type {
  BackgroundCommand,
  FileMatch,
  LineCounts,
  NewWorktree,
  ReviewChoices,
  ReviewTarget,
  UncommittedChanges,
  Worktree,
} from "./workspace.ts";

/** A loaded thread, and the settings that its next turn will run under. */
export interface ThreadInfo {
  id: string;
  /** Its rollout; null when it is ephemeral. */
  path: string | null;
  forkedFromId: string | null;
  name: string | null;
  cwd: string;
  projectRoot: string;
  branch: string | null;
  mode: CollaborationMode;
  model: string;
  modelDisplayName: string;
  modelProvider: string;
  reasoningEffort: string | null;
  /** As it is sent: `priority` is Fast mode. */
  serviceTier: string | null;
  /** How many tokens of the model's context a conversation can use. */
  contextWindow: number;
  /** The AGENTS.md files that the model is given. */
  instructionFiles: string[];
  approvalPolicy: ApprovalPolicy;
  approvalsReviewer: "user" | "auto_review";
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
type OfThread = { threadId: string };
type Configured = { config: ConfigRequest };

export interface Requests extends ExtensionRequests {
  "thread/start": Method<ThreadOptions, ThreadInfo>;
  "thread/resume": Method<ThreadOptions & { thread: ThreadChoice }, ThreadInfo>;
  /** A loaded thread is forked as it stands, even in mid-turn. `side` makes an ephemeral aside with an empty transcript. */
  "thread/fork": Method<ThreadOptions & { thread: ThreadChoice; side?: boolean }, ThreadInfo>;
  "thread/info": Method<OfThread, ThreadInfo>;
  "thread/turns/list": Method<OfThread, Turn[]>;
  /** Holds from the next turn on. `config` replaces the thread's whole request, and the files are read again. */
  "thread/settings/update": Method<OfThread & { config?: ConfigRequest; mode?: CollaborationMode }, ThreadInfo>;
  /** Interrupts the thread's turn, ends its commands and unloads it. */
  "thread/unsubscribe": Method<OfThread>;
  /** Runs as a turn of its own. */
  "thread/compact/start": Method<OfThread, { turnId: string }>;
  /** The person's own command, outside the sandbox. It is an item of the running turn, or else a turn of its own. */
  "thread/shellCommand": Method<OfThread & { command: string }, { turnId: string }>;
  "thread/backgroundTerminals/list": Method<OfThread, BackgroundCommand[]>;
  /** Stops them all. */
  "thread/backgroundTerminals/clean": Method<OfThread>;

  "thread/goal/get": Method<OfThread, { goal: Goal | null }>;
  /** An objective for a thread whose goal is complete, or that has none, begins a new goal. */
  "thread/goal/set": Method<OfThread & GoalChange, { goal: Goal }>;
  "thread/goal/clear": Method<OfThread>;
  /** Runs as a turn of its own, whose last message is the verdict. */
  "review/start": Method<OfThread & { target: ReviewTarget }, { turnId: string }>;
  "review/choices": Method<OfThread, ReviewChoices>;

  "thread/list": Method<ThreadQuery, ThreadPage>;
  /** A stored thread, which need not be loaded. `cwd` is where "here" is. */
  "thread/read": Method<
    { thread: ThreadChoice; cwd?: string; includeTurns?: boolean },
    ThreadSummary & { turns: Turn[] }
  >;
  "thread/name/set": Method<OfThread & { name: string }>;
  /** A loaded thread is unloaded first, as it is by `thread/delete`. */
  "thread/archive": Method<OfThread>;
  "thread/unarchive": Method<OfThread>;
  /** A warning names a place where the thread's text may remain. */
  "thread/delete": Method<OfThread, { warnings: string[] }>;

  /** Answers once the turn has begun; `turn/completed` tells how it ended. */
  "turn/start": Method<OfThread & { input: UserInput[]; outputSchema?: JsonObject }, { turnId: string }>;
  /**
   * Adds to the running turn. Steers are taken in after its current step, in order, and each then completes as a
   * `userMessage` item. Any that it never takes in come back with `turn/completed`. Null if no turn is running.
   */
  "turn/steer": Method<OfThread & { input: UserInput[] }, { turnId: string | null }>;
  "turn/interrupt": Method<OfThread>;
  /** Stores a message, which runs as a turn once the thread is loaded and idle, in this process or another. */
  "thread/queue/add": Method<{ idOrName: string; input: UserInput[] }, { id: string; threadId: string }>;

  "config/read": Method<Configured, ConfigView>;
  /** The values as written, secrets and all: of every layer together, of the user's file, and of requirements.toml. */
  "config/values": Method<Configured, { merged: JsonObject; user: JsonObject; required: JsonObject | null }>;
  /** All or nothing. Loaded threads see the edits after `thread/settings/update`. */
  "config/batchWrite": Method<{ edits: ConfigEdit[] }>;
  /** Trusts the folder's project. Only a person's answer may lead here. */
  "config/trust": Method<Configured>;
  /** The catalogue. With `served`, a provider other than OpenAI is asked for its own list, which takes longer. */
  "model/list": Method<Configured & { served?: boolean }, ModelOffer[]>;
  "model/localServers": Method<Configured, LocalServer[]>;
  /** Words for the person about a newer release. It asks nobody unless `check_for_update_on_startup` is set. */
  "update/check": Method<Configured, string | null>;

  "mcpServerStatus/list": Method<OfThread, McpServerStatus[]>;
  /** Reads the settings again and retries the servers that have failed. Answers once each has started or failed. */
  "config/mcpServer/reload": Method<OfThread>;

  "account/read": Method<Configured, AccountStatus>;
  "account/login/start": Method<Configured & SignIn, StartedSignIn>;
  /** Answers once the sign-in is stored, and fails if it does or is cancelled. */
  "account/login/wait": Method<{ loginId: string }>;
  "account/login/cancel": Method<{ loginId: string }>;
  "account/logout": Method<Configured, SignedOut>;
  /** Asks ChatGPT. */
  "account/rateLimits/read": Method<Configured, RateLimits>;

  /** Best first. An empty query lists the top of the folder. */
  fuzzyFileSearch: Method<{ cwd: string; query: string; limit?: number }, FileMatch[]>;
  /** What the person has typed in any thread, oldest first. */
  "history/list": Method<Record<string, never>, { prompts: string[]; warnings: string[] }>;
  "history/append": Method<OfThread & { text: string }>;
  /** Those of the folder's repository. Empty where none can be made. */
  "worktree/list": Method<Configured, Worktree[]>;
  "worktree/create": Method<Configured, NewWorktree>;
  /** Null outside a Git repository. */
  "diff/uncommitted": Method<OfThread, UncommittedChanges | null>;
  /** What the branch has committed since it left the default one. Null where there is no such branch. */
  "diff/branch": Method<OfThread, LineCounts | null>;
  /** All that has changed since the newest commit that a remote has too. */
  "diff/toRemote": Method<OfThread, { sha: string; diff: string }>;
  /** What the thread's last turn changed, as a unified diff. Null if it has no snapshot. */
  "diff/lastTurn": Method<OfThread, string | null>;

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
  | {
      type: "turn/completed";
      status: Exclude<Turn["status"], "inProgress">;
      error: Turn["error"];
      unsentSteers?: UserInput[][];
    }
  | { type: "turn/plan/updated"; explanation: string | null; plan: PlanStep[] }
  | { type: "item/started" | "item/completed"; item: ThreadItem }
  | { type: "item/delta"; itemId: string; of: "message" | "summary" | "reasoning" | "output"; delta: string }
  /** The stream broke off inside this item, which will never complete. */
  | { type: "item/abandoned"; itemId: string }
  | { type: "hook/started" | "hook/completed"; run: HookRun }
  | { type: "approval/reviewed"; itemId: string; approved: boolean; rationale: string }
  | { type: "usage/updated"; usage: ThreadUsage }
  | { type: "retrying" | "warning"; message: string };

/** The turns of sub-agents are reported too, under their own threads. */
export type AgentEvent =
  | (TurnEvent & { threadId: string; turnId: string })
  /** By the person, or by the model after the first message. */
  | { type: "thread/name/updated"; threadId: string; name: string }
  | { type: "thread/goal/updated"; threadId: string; goal: Goal | null }
  | { type: "account/rateLimits/updated"; rateLimits: RateLimits }
  /** In files. Only a snapshot or a restore that takes a while reports. */
  | { type: "snapshot/progress"; done: number; total: number };

export type Approval = { itemId: string; reason: string } & (
  | { type: "command"; argv: string[]; cwd: string; sandboxed: boolean; prefix?: string[] }
  /** `writes` are the files that would really change, with links resolved. */
  | { type: "fileChange"; changes: FileChange[]; writes: string[] }
  /** `keyPath` is where in config.toml a lasting approval would go. */
  | { type: "mcpToolCall"; server: string; tool: string; arguments: JsonObject; keyPath?: string[] }
);

/** More than the profile allows. The paths have their links resolved. */
export interface Permissions {
  write: string[];
  network: boolean;
}

/** Only a person answers it. `accept` lasts for the turn. */
type PermissionsRequest = { type: "permissions"; itemId: string; reason: string; cwd: string } & Permissions;

export type Question = (Approval | PermissionsRequest) & { threadId: string; turnId: string };

/**
 * `acceptPrefix` lasts: it adds the question's prefix to the rules, or approves its MCP tool in config.toml.
 * After `decline` the turn goes on; `cancel` ends it. `only` narrows a yes to some of the permissions asked for.
 */
export type Answer =
  | { decision: "accept" | "acceptForSession" | "acceptPrefix" | "cancel"; only?: Permissions }
  | { decision: "decline"; reason?: string };

export interface UserQuestion {
  id: string;
  /** A word or two. */
  header: string;
  question: string;
  options: { label: string; description: string }[];
}

export interface UserInputRequest {
  threadId: string;
  turnId: string;
  itemId: string;
  questions: UserQuestion[];
}

/** By question id: the chosen label, then any note as `user_note: TEXT`. A skipped question has none. */
export type UserAnswers = Record<string, { answers: string[] }>;

export type ElicitationRequest = Elicitation & { threadId: string; turnId: string | null };

export interface FrontEnd {
  /** What the provider is told, such as `codex_exec`. */
  originator: string;
  /** What rollouts record. */
  source: "cli" | "exec" | "vscode";
  onEvent(event: AgentEvent): void;
  /** `withdrawn` fires when the answer is no longer wanted. */
  ask(question: Question, withdrawn: AbortSignal): Promise<Answer>;
  /** The model's own questions. Without this it cannot ask any. To refuse them, interrupt the turn. */
  requestUserInput?(request: UserInputRequest, withdrawn: AbortSignal): Promise<UserAnswers>;
  /** An MCP server's questions. Without this they are declined. */
  elicit?(request: ElicitationRequest, withdrawn: AbortSignal): Promise<ElicitationAnswer>;
  /** Have the model name each new thread. */
  wantsTitles?: boolean;
  /** Run each thread's queued messages. */
  runsQueue?: boolean;
}

export interface Agent {
  request<M extends keyof Requests>(method: M, params: Requests[M]["params"]): Promise<Requests[M]["result"]>;
  /** Interrupts every turn, ends every command and releases every thread. */
  close(): Promise<void>;
}
