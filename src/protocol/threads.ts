// Threads, loaded and stored, as a front end sees them.
import * as v from "valibot";
import { flag, integer, number, OfThread, positive, text, texts } from "./fields.ts";
import { ThreadUsage, UserInput } from "./items.ts";
import { ApprovalPolicy, CollaborationMode, ConfigRequest } from "./settings.ts";

const Identity = { id: text, name: v.nullable(text), cwd: text, branch: v.nullable(text), modelProvider: text };
/** These are in seconds since 1970. */
const Times = { createdAt: number, updatedAt: number };

/** What began a thread: the client's name, its label for the thread, and the release. */
const Origin = v.partial(v.object({ originator: text, threadSource: text, cliVersion: text })).entries;

/** A loaded thread, and the settings that its next turn will run under. */
export type ThreadInfo = v.InferOutput<typeof ThreadInfo>;
export const ThreadInfo = v.object({
  ...Identity,
  ...Origin,
  /** The path of its rollout, which an ephemeral thread lacks. */
  path: v.nullable(text),
  forkedFromId: v.nullable(text),
  /** All that has been asked for so far. A thread that starts with it has the same settings. */
  config: ConfigRequest,
  projectRoot: text,
  mode: CollaborationMode,
  model: text,
  modelDisplayName: text,
  reasoningEffort: v.nullable(text),
  /** The tier as it is sent: `priority` is Fast mode. */
  serviceTier: v.nullable(text),
  /** How many tokens of the model's context a conversation can use. */
  contextWindow: number,
  /** The AGENTS.md files that the model is given. */
  instructionFiles: texts,
  approvalPolicy: ApprovalPolicy,
  approvalsReviewer: v.picklist(["user", "auto_review"]),
  permissionProfile: text,
  writableRoots: texts,
  networkAccess: flag,
  /** How much of the model's reasoning the person wants to see. */
  showReasoning: v.picklist(["none", "summary", "raw"]),
  usage: v.nullable(ThreadUsage),
  /** What was noticed while loading it. */
  warnings: texts,
  /** A line for the person, never for a script. It comes only with the answer that loads the thread. */
  notice: v.optional(text),
});

/** An `ephemeral` thread stores nothing. `threadSource` is a label, for the rollout, of what started the thread. */
export type ThreadOptions = v.InferOutput<typeof ThreadOptions>;
export const ThreadOptions = v.object({
  config: ConfigRequest,
  ephemeral: v.optional(flag),
  threadSource: v.optional(text),
});

/** A stored thread: by its id or name, or the latest one in the thread's folder or anywhere. */
export type ThreadChoice = v.InferOutput<typeof ThreadChoice>;
export const ThreadChoice = v.union([
  v.object({ idOrName: text }),
  v.object({ latest: v.picklist(["here", "anywhere"]) }),
]);

/** `preview` is the start of the first message, and `source` the kind of front end that began the thread. */
export type ThreadSummary = v.InferOutput<typeof ThreadSummary>;
export const ThreadSummary = v.object({
  ...Identity,
  ...Times,
  ...Origin,
  forkedFromId: v.nullish(text),
  preview: text,
  path: text,
  source: text,
  archived: flag,
});

/** A thread as a server has it. A `waiting` one needs a person's answer. An `inactive` one is not loaded, and has no `config`. */
export type ThreadActivity = v.InferOutput<typeof ThreadActivity>;
export const ThreadActivity = v.object({
  ...ThreadSummary.entries,
  state: v.picklist(["waiting", "working", "ready", "inactive"]),
  config: v.optional(ConfigRequest),
});

export type ThreadQuery = v.InferOutput<typeof ThreadQuery>;
export const ThreadQuery = v.partial(
  v.object({
    /** The `nextCursor` of the page before. */
    cursor: text,
    limit: positive,
    /** Only the threads that began in this folder are listed. */
    cwd: text,
    /** A list that is not empty holds the values that a thread's field may have. */
    only: v.object({ cwd: texts, modelProvider: texts, source: texts }),
    includedIds: texts,
    excludedIds: texts,
    archived: flag,
    /** This is sought in the name, the first message, the branch and the id. */
    searchTerm: text,
    sortKey: v.picklist(["updated_at", "created_at"]),
    oldestFirst: flag,
  }),
);

/** The newest thread comes first, unless the query says otherwise. A page may be short, or even empty, and still have a next one. */
export type ThreadPage = v.InferOutput<typeof ThreadPage>;
export const ThreadPage = v.object({ data: v.array(ThreadSummary), nextCursor: v.nullable(text) });

/** A place in a message where a search has matched. The range is within the snippet, in UTF-16 units. */
export type Occurrence = v.InferOutput<typeof Occurrence>;
export const Occurrence = v.object({
  turnId: text,
  itemId: text,
  snippet: text,
  snippetMatchRange: v.object({ start: number, end: number }),
});

export type QueuedMessage = v.InferOutput<typeof QueuedMessage>;
export const QueuedMessage = v.object({ id: text, input: v.array(UserInput), clientUserMessageId: text });

export type Goal = v.InferOutput<typeof Goal>;
export const Goal = v.object({
  ...OfThread,
  ...Times,
  objective: text,
  status: v.picklist(["active", "paused", "blocked", "budgetLimited", "complete"]),
  tokenBudget: v.nullable(number),
  /** Input that was not cached counts, and so does output. */
  tokensUsed: number,
  timeUsedSeconds: number,
});

/** A null `tokenBudget` lifts the budget. Whatever else is null or absent stays as it is. */
export type GoalChange = v.InferOutput<typeof GoalChange>;
export const GoalChange = v.object({
  objective: v.nullish(text),
  status: v.nullish(Goal.entries.status),
  tokenBudget: v.nullish(number),
});

export type ContextPart = v.InferOutput<typeof ContextPart>;
const ContextPart = v.object({
  kind: v.picklist([
    "instructions",
    "instructionFile",
    "earlierInstructionFiles",
    "skills",
    "memories",
    "tools",
    "mcpServer",
    "summary",
    "userMessages",
    "replies",
    "reasoning",
    "toolCalls",
    "toolOutputs",
  ]),
  /** The path of an instruction file, or the name of an MCP server. */
  name: v.optional(text),
  tokens: integer,
});

/** What fills a thread's context window. */
export type ContextUsage = v.InferOutput<typeof ContextUsage>;
export const ContextUsage = v.object({
  contextWindow: integer,
  usedTokens: integer,
  /** Whether `usedTokens` rests on the provider's count. The parts are always estimates. */
  isMeasured: flag,
  parts: v.array(ContextPart),
});
