// Threads, turns and items as Codex's clients know them.
import { isAbsolute } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { VERSION } from "../host/identity.ts";
import { shellJoin } from "../host/quote.ts";
import type { LimitWindow, RateLimits } from "../protocol/account.ts";
import { kind, positive, text } from "../protocol/fields.ts";
import * as own from "../protocol/items.ts";
import { type ThreadInfo, ThreadSummary } from "../protocol/threads.ts";

export const maybeText = v.nullish(text);
export const absolutePath = v.pipe(text, v.check(isAbsolute, "Expected an absolute path"));
export const Nothing = v.object({});
export const Paging = { cursor: maybeText, limit: v.nullish(positive) };
export const pageOf = <T extends v.GenericSchema>(entry: T) =>
  v.object({ data: v.array(entry), nextCursor: maybeText });

/** A page of a list that is at hand whole. Its cursor is an index. */
export function sliceOf<T>(all: T[], { cursor, limit }: { cursor?: string | null; limit?: number | null }) {
  const start = Number(cursor ?? 0);
  if (!Number.isInteger(start) || start < 0) throw new UserError(`cursor: ${cursor} is not from this list.`);
  const end = start + (limit ?? all.length);
  return { data: all.slice(start, end), nextCursor: end < all.length ? String(end) : null };
}

export const Input = v.variant("type", [
  ...own.UserInput.options,
  v.object({ type: v.picklist(["skill", "mention"]), name: text, path: text }),
]);

/** A skill or a mention becomes the link by which a person would name it. */
export function inputFrom(input: v.InferOutput<typeof Input>[]): own.UserInput[] {
  return input.map((part) =>
    "name" in part ? { type: "text", text: `[${part.type === "skill" ? "$" : "@"}${part.name}](${part.path})` } : part,
  );
}

/** An item has the agent's own shape, unless Codex spells it otherwise or only Codex has it. */
export const Item = v.variant("type", [
  ...own.ThreadItem.options.filter(
    ({ entries }) => !["userMessage", "commandExecution"].includes(entries.type.literal),
  ),
  kind("userMessage", { id: text, content: v.array(Input) }),
  v.looseObject({ ...v.omit(own.CommandItem, ["argv", "source", "changes"]).entries, command: text }),
  v.object({ type: v.picklist(["enteredReviewMode", "exitedReviewMode"]), id: text, review: text }),
]);

export function itemFrom(item: own.ThreadItem): v.InferOutput<typeof Item> {
  switch (item.type) {
    case "userMessage":
      return { ...item, content: item.content.map((it) => (it.type === "text" ? { ...it, text_elements: [] } : it)) };
    case "commandExecution": {
      const { argv, source = "agent", changes: _changes, ...rest } = item;
      const commandActions = [{ type: "unknown", command: argv.at(-1) }];
      return { ...rest, source, command: shellJoin(argv), commandActions };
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
  error: v.nullable(TurnError),
  items: v.array(Item),
  itemsView: ItemsView,
});

/** A summary has what was asked and the last answer. */
export function turnFrom(turn: own.Turn, itemsView: v.InferOutput<typeof ItemsView>): v.InferOutput<typeof Turn> {
  const { id, status, error, items: full } = turn;
  const ends = [full.find(({ type }) => type === "userMessage"), full.findLast(({ type }) => type === "agentMessage")];
  const items = { full, summary: ends.filter((end) => end !== undefined), notLoaded: [] }[itemsView].map(itemFrom);
  return { id, status, error: error && errorFrom(error), items, itemsView };
}

export const startedTurn = (id: string): v.InferOutput<typeof Turn> =>
  turnFrom({ id, status: "inProgress", error: null, items: [] }, "notLoaded");

export type ThreadStatus = v.InferOutput<typeof Status>;
export const Status = v.union([
  v.object({ type: v.picklist(["notLoaded", "idle"]) }),
  v.object({
    type: v.literal("active"),
    activeFlags: v.array(v.picklist(["waitingOnApproval", "waitingOnUserInput"])),
  }),
]);

export const Thread = v.object({
  ...v.pick(ThreadSummary, ["id", "preview", "modelProvider", "createdAt", "updatedAt", "cwd", "source"]).entries,
  sessionId: text,
  forkedFromId: maybeText,
  name: maybeText,

  ephemeral: v.boolean(),
  historyMode: v.literal("paginated"),
  model: maybeText,

  status: Status,
  path: maybeText,
  cliVersion: text,
  projectId: v.null(),
  gitInfo: v.nullable(v.object({ branch: text })),
  turns: v.array(Turn),
});

export type ThreadFields = Omit<ThreadSummary, "archived" | "path"> & { path: string | null };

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
  const info = hub.loaded.get(id)?.info;
  return {
    ...{ id, name, preview, cwd, createdAt, updatedAt, path, modelProvider, source },
    sessionId: id,
    forkedFromId: info?.forkedFromId ?? null,
    ephemeral: path === null,
    historyMode: "paginated",
    model: info?.model ?? null,
    status: hub.status(id),
    cliVersion: VERSION,
    projectId: null,
    gitInfo: branch === null ? null : { branch },
    turns: turns.map((turn) => turnFrom(turn, "full")),
  };
}

/** Codex's clients take only whole percentages. */
export function limitsFrom({ primary, secondary, credits }: RateLimits): RateLimits {
  const rounded = (window: LimitWindow | null) => window && { ...window, usedPercent: Math.round(window.usedPercent) };
  return { primary: rounded(primary), secondary: rounded(secondary), credits };
}
