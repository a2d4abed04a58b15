// Threads, turns and items as Codex's clients know them.

import { isAbsolute } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { VERSION } from "../host/identity.ts";
import { shellJoin } from "../host/quote.ts";
import type { LimitWindow, RateLimits } from "../protocol/account.ts";
import { kind, positive, text } from "../protocol/fields.ts";
import * as own from "../protocol/items.ts";
import { fitsInMessage, TOO_LONG } from "../protocol/message-limit.ts";
import { GitInfo, Section, type ThreadMetadata } from "../protocol/organizing.ts";
import { type ThreadInfo, ThreadSummary } from "../protocol/threads.ts";
import { commandActionsOf } from "./command-actions.ts";

export const maybeText = v.nullish(text);
export const absolutePath = v.pipe(text, v.check(isAbsolute, "Expected an absolute path"));
/** A list of which each entry starts work of its own. */
export const few = <T extends v.GenericSchema>(entry: T) => v.pipe(v.array(entry), v.maxLength(100));
export const base64 = v.pipe(
  text,
  v.check((data) => data.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(data.replace(/==?$/, "")), "Expected base64"),
);
export const searchTerm = v.pipe(text, v.maxLength(1000));
export const FoundFile = v.looseObject({ root: text, path: text, score: v.number() });
export const Nothing = v.object({});
export const PAGE_SIZE = 25;
export const Direction = v.picklist(["asc", "desc"]);
export const Paging = { cursor: maybeText, limit: v.nullish(positive) };
export const pageOf = <T extends v.GenericSchema>(entry: T) =>
  v.object({ data: v.array(entry), nextCursor: maybeText });

export function offsetOf(cursor: string | null | undefined): number {
  if (cursor && !/^\d{1,9}$/.test(cursor)) throw new UserError(`cursor: ${cursor} is not from this list.`);
  return Number(cursor ?? 0);
}

/** A page of a list that is at hand whole. Its cursor is an index. */
export function sliceOf<T>(all: T[], { cursor, limit }: { cursor?: string | null; limit?: number | null }) {
  const start = offsetOf(cursor);
  const end = start + (limit ?? all.length);
  return { data: all.slice(start, end), nextCursor: end < all.length ? String(end) : null };
}

export const Input = v.variant("type", [
  ...own.UserInput.options,
  v.object({ type: v.picklist(["skill", "mention"]), name: text, path: text }),
]);

/** The length is checked with the params, so that a message that is too long changes no setting. */
export const Inputs = v.pipe(
  v.array(Input),
  v.check((input) => fitsInMessage(inputFrom(input)), TOO_LONG),
);

/** A skill or a mention becomes the link by which a person would name it. */
export function inputFrom(input: v.InferOutput<typeof Input>[]): own.UserInput[] {
  return input.map((part) =>
    "name" in part ? { type: "text", text: `[${part.type === "skill" ? "$" : "@"}${part.name}](${part.path})` } : part,
  );
}

export const inputsFor = (input: own.UserInput[]): own.UserInput[] =>
  input.map((part) => (part.type === "text" ? { ...part, text_elements: [] } : part));

/** An item has the agent's own shape, unless Codex spells it otherwise or only Codex has it. */
const ItemFields = v.variant("type", [
  ...own.ThreadItem.options.filter(
    ({ entries }) => !["userMessage", "agentMessage", "commandExecution"].includes(entries.type.literal),
  ),
  kind("agentMessage", { id: text, text, phase: maybeText, questions: v.nullish(v.array(own.OpenQuestion)) }),
  kind("plan", { id: text, text }),
  kind("userMessage", { id: text, content: v.array(Input) }),
  v.looseObject({
    ...v.omit(own.CommandItem, ["argv", "source", "changes"]).entries,
    processId: maybeText,
    command: text,
  }),
  v.object({ type: v.picklist(["enteredReviewMode", "exitedReviewMode"]), id: text, review: text }),
]);

export const Item = v.intersect([ItemFields, own.ItemTimes]);

/** Codex sends these fields even when they are null, and strict clients check that they are there. */
const NULLABLE_FIELDS: Partial<Record<own.ThreadItem["type"], string[]>> = {
  userMessage: ["clientId"],
  agentMessage: ["phase", "questions", "memoryCitation", "delivery", "moderation"],
  commandExecution: ["processId", "pluginId", "scriptPath"],
  mcpToolCall: ["pluginId"],
  webSearch: ["action"],
};

export function itemFrom(item: own.ThreadItem, times: own.ItemTimes = {}): v.InferOutput<typeof Item> {
  const { startedAtMs, completedAtMs } = times;
  const spelled: v.InferOutput<typeof Item> & Record<string, unknown> = {
    ...respell(item),
    startedAtMs,
    completedAtMs,
  };
  for (const field of NULLABLE_FIELDS[item.type] ?? []) spelled[field] ??= null;
  return spelled;
}

function respell(item: own.ThreadItem): v.InferOutput<typeof Item> {
  switch (item.type) {
    case "userMessage":
      return { ...item, content: inputsFor(item.content) };
    case "commandExecution": {
      const { argv, source = item.processId ? "unifiedExecStartup" : "agent", changes: _changes, ...rest } = item;
      return { ...rest, source, command: shellJoin(argv), commandActions: commandActionsOf(item) };
    }
    case "mcpToolCall": {
      const { changes: _changes, ...rest } = item;
      return rest;
    }
    default:
      return item;
  }
}

export const ItemsView = v.picklist(["notLoaded", "summary", "full"]);
export const TurnError = v.object({
  message: text,
  codexErrorInfo: v.union([text, v.record(text, v.object({ httpStatusCode: v.nullable(v.number()) }))]),
  additionalDetails: maybeText,
  misalignment: v.null(),
});

const KINDS_WITH_STATUS = ["httpConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts"];

export function errorFrom({ message, kind = "other", httpStatus }: own.TurnFailure): v.InferOutput<typeof TurnError> {
  const codexErrorInfo = KINDS_WITH_STATUS.includes(kind) ? { [kind]: { httpStatusCode: httpStatus ?? null } } : kind;
  return { message, codexErrorInfo, additionalDetails: null, misalignment: null };
}

export const Turn = v.object({
  ...v.pick(own.Turn, ["id", "status"]).entries,
  rootTurnId: text,
  error: v.nullable(TurnError),
  items: v.array(Item),
  itemsView: ItemsView,
  ...v.entriesFromList(["startedAt", "completedAt", "durationMs"], v.nullable(v.number())),
});

/** A summary has what was asked and the last answer. */
export function turnFrom(turn: own.Turn, itemsView: v.InferOutput<typeof ItemsView>): v.InferOutput<typeof Turn> {
  const { id, status, error, items: full } = turn;
  const ends = [full.find(({ type }) => type === "userMessage"), full.findLast(({ type }) => type === "agentMessage")];
  const shown = { full, summary: ends.filter((end) => end !== undefined), notLoaded: [] }[itemsView];
  const items = shown.map((item) => itemFrom(item, turn.itemTimes?.[item.id]));
  const { startedAt = null, completedAt = null, durationMs = null } = turn;
  const times = { startedAt, completedAt, durationMs };
  return { id, rootTurnId: id, status, error: error && errorFrom(error), items, itemsView, ...times };
}

export const startedTurn = (id: string): v.InferOutput<typeof Turn> =>
  turnFrom({ id, status: "inProgress", error: null, items: [], startedAt: Math.floor(Date.now() / 1000) }, "notLoaded");

export type ThreadStatus = v.InferOutput<typeof Status>;
export const Status = v.union([
  v.object({ type: v.picklist(["notLoaded", "idle"]) }),
  v.object({
    type: v.literal("active"),
    activeFlags: v.array(v.picklist(["waitingOnApproval", "waitingOnUserInput"])),
  }),
]);

const Environment = v.object({ environmentId: text, cwd: text, runtimeWorkspaceRoots: v.array(text) });

/** A thread runs on the server's machine, which Codex calls `local`. */
export function localEnvironment({ cwd, config }: ThreadInfo): v.InferOutput<typeof Environment> {
  return { environmentId: "local", cwd, runtimeWorkspaceRoots: [...new Set([cwd, ...(config.addDirs ?? [])])] };
}

export const Thread = v.object({
  ...v.pick(ThreadSummary, ["id", "preview", "modelProvider", "createdAt", "updatedAt", "cwd", "source"]).entries,
  sessionId: text,
  forkedFromId: maybeText,
  name: maybeText,
  originator: maybeText,
  threadSource: maybeText,
  environments: v.nullable(v.array(Environment)),
  canAcceptDirectInput: v.nullable(v.boolean()),
  ephemeral: v.boolean(),
  historyMode: v.literal("paginated"),
  model: maybeText,
  status: Status,
  path: maybeText,
  cliVersion: text,
  recencyAt: v.number(),
  reasoningEffort: maybeText,
  projectId: maybeText,
  section: v.nullable(Section),
  sectionEnteredAt: v.nullable(v.number()),
  gitInfo: v.nullable(GitInfo),
  ...v.entriesFromList(["parentThreadId", "agentNickname", "agentRole"], v.null()),
  turns: v.array(Turn),
});

export type ThreadFields = Omit<ThreadSummary, "archived" | "path"> & {
  path: string | null;
  metadata?: ThreadMetadata;
};

/** What a server knows of the threads that it has loaded. */
interface LoadedThreads {
  loaded: Map<string, { info: ThreadInfo }>;
  status(threadId: string): ThreadStatus;
}

export function threadFrom(
  hub: LoadedThreads,
  facts: ThreadFields,
  turns: own.Turn[] = [],
): v.InferOutput<typeof Thread> {
  const { id, name, preview, cwd, branch, createdAt, updatedAt, path, modelProvider, source } = facts;
  const { gitInfo, projectId = null, section = null, sectionEnteredAt = null } = facts.metadata ?? {};
  const git = { branch, sha: null, originUrl: null, ...gitInfo };
  const info = hub.loaded.get(id)?.info;
  return {
    ...{ id, name, preview, cwd, createdAt, updatedAt, path, modelProvider, source },
    sessionId: id,
    forkedFromId: facts.forkedFromId ?? null,
    originator: facts.originator ?? null,
    threadSource: facts.threadSource ?? null,
    environments: info ? [localEnvironment(info)] : null,
    canAcceptDirectInput: info ? true : null,
    ephemeral: path === null,
    historyMode: "paginated",
    model: info?.model ?? null,
    status: hub.status(id),
    cliVersion: facts.cliVersion ?? VERSION,
    recencyAt: updatedAt,
    reasoningEffort: info?.reasoningEffort ?? null,
    ...{ projectId, section, sectionEnteredAt, parentThreadId: null, agentNickname: null, agentRole: null },
    gitInfo: Object.values(git).some(Boolean) ? git : null,
    turns: turns.map((turn) => turnFrom(turn, "full")),
  };
}

/** Codex's clients take only whole percentages. */
export function limitsFrom({ primary, secondary, credits }: RateLimits): RateLimits {
  const rounded = (window: LimitWindow | null) => window && { ...window, usedPercent: Math.round(window.usedPercent) };
  return { primary: rounded(primary), secondary: rounded(secondary), credits };
}

export const hookEventFrom = (event: string): string => event.replace(/^./, (first) => first.toLowerCase());
