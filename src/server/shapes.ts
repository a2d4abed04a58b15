// Threads, turns and items as Codex's clients know them. An item's schema names its main fields, and it may have more.
import * as v from "valibot";
import { VERSION } from "../host/identity.ts";
import { shellJoin } from "../host/quote.ts";
import type { LimitWindow, RateLimits } from "../protocol/account.ts";
import type * as own from "../protocol/items.ts";
import type { ThreadSummary } from "../protocol/threads.ts";
import type { Hub } from "./hub.ts";

export const text = v.string();
export const maybeText = v.nullish(text);
export const Nothing = v.object({});
export const OfThread = { threadId: text };
export const Paging = { cursor: maybeText, limit: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(1))) };
export const pageOf = <T extends v.GenericSchema>(entry: T) =>
  v.object({ data: v.array(entry), nextCursor: maybeText });

export const PlainInput = v.variant("type", [
  v.object({ type: v.literal("text"), text }),
  v.object({ type: v.literal("image"), url: text }),
  v.object({ type: v.literal("localImage"), path: text }),
]);
export const Input = v.variant("type", [
  ...PlainInput.options,
  v.object({ type: v.picklist(["skill", "mention"]), name: text, path: text }),
]);

/** A skill or a mention becomes the link by which a person would name it. */
export function inputFrom(input: v.InferOutput<typeof Input>[]): own.UserInput[] {
  return input.map((part) =>
    "name" in part ? { type: "text", text: `[${part.type === "skill" ? "$" : "@"}${part.name}](${part.path})` } : part,
  );
}

const item = <const T extends string, const E extends v.ObjectEntries>(type: T, entries: E) =>
  v.looseObject({ type: v.literal(type), id: text, ...entries });
const status = v.picklist(["inProgress", "completed", "failed", "declined"]);

export const Item = v.variant("type", [
  item("userMessage", { content: v.array(Input) }),
  item("agentMessage", { text, phase: maybeText }),
  item("reasoning", { summary: v.array(text), content: v.array(text) }),
  item("commandExecution", {
    command: text,
    cwd: text,
    status,
    aggregatedOutput: text,
    exitCode: v.nullable(v.number()),
  }),
  item("fileChange", {
    status,
    changes: v.array(v.object({ path: text, kind: v.looseObject({ type: text }), diff: text })),
  }),
  item("mcpToolCall", { server: text, tool: text, status, arguments: v.unknown(), result: v.unknown() }),
  item("subAgentActivity", { kind: text, agentThreadId: text, agentPath: text }),
  item("imageView", { path: text }),
  item("webSearch", { query: text }),
  item("contextCompaction", {}),
  item("enteredReviewMode", { review: text }),
  item("exitedReviewMode", { review: text }),
]);

export function itemFrom(item: own.ThreadItem): v.InferOutput<typeof Item> {
  switch (item.type) {
    case "userMessage":
      return { ...item, content: item.content.map((it) => (it.type === "text" ? { ...it, text_elements: [] } : it)) };
    case "commandExecution": {
      const { argv, source = "agent", ...rest } = item;
      const commandActions = [{ type: "unknown", command: argv.at(-1) }];
      return { ...rest, source, command: shellJoin(argv), commandActions };
    }
    default:
      return { ...item };
  }
}

export const ItemsView = v.picklist(["notLoaded", "summary", "full"]);
export const TurnError = v.object({ message: text, codexErrorInfo: maybeText });
export const Turn = v.object({
  id: text,
  status: v.picklist(["inProgress", "completed", "interrupted", "failed"]),
  error: v.nullable(TurnError),
  items: v.array(Item),
  itemsView: ItemsView,
});

/** A summary has what was asked and the last answer. */
export function turnFrom(turn: own.Turn, itemsView: v.InferOutput<typeof ItemsView>): v.InferOutput<typeof Turn> {
  const { id, status, error, items: full } = turn;
  const ends = [full.find(({ type }) => type === "userMessage"), full.findLast(({ type }) => type === "agentMessage")];
  const items = { full, summary: ends.filter((end) => end !== undefined), notLoaded: [] }[itemsView].map(itemFrom);
  return { id, status, error: error && { ...error, codexErrorInfo: "other" }, items, itemsView };
}

export const begunTurn = (id: string): v.InferOutput<typeof Turn> =>
  turnFrom({ id, status: "inProgress", error: null, items: [] }, "notLoaded");

export const Status = v.union([
  v.object({ type: v.picklist(["notLoaded", "idle"]) }),
  v.object({
    type: v.literal("active"),
    activeFlags: v.array(v.picklist(["waitingOnApproval", "waitingOnUserInput"])),
  }),
]);

export const Thread = v.object({
  id: text,
  sessionId: text,
  forkedFromId: maybeText,
  name: maybeText,
  preview: text,
  ephemeral: v.boolean(),
  historyMode: v.literal("paginated"),
  model: maybeText,
  modelProvider: text,
  createdAt: v.number(),
  updatedAt: v.number(),
  status: Status,
  path: maybeText,
  cwd: text,
  cliVersion: text,
  source: text,
  projectId: v.null(),
  gitInfo: v.nullable(v.object({ branch: text })),
  turns: v.array(Turn),
});

export type ThreadFacts = Omit<ThreadSummary, "archived" | "path"> & { path: string | null };

export function threadFrom(hub: Hub, facts: ThreadFacts, turns: own.Turn[] = []): v.InferOutput<typeof Thread> {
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
