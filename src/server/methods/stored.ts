// Listing, reading and archiving threads, which need not be loaded.

import { basename, resolve } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { resolveLinks } from "../../host/paths.ts";
import { OfThread, text } from "../../protocol/fields.ts";
import type { ThreadSummary } from "../../protocol/threads.ts";
import { type Methods, method } from "../method.ts";
import {
  Item,
  ItemsView,
  itemFrom,
  maybeText,
  Nothing,
  Paging,
  pageOf,
  Thread,
  Turn,
  threadFrom,
  turnFrom,
} from "../shapes.ts";
import { readThread } from "./lookup.ts";

const PAGE_SIZE = 25;
const Direction = v.picklist(["asc", "desc"]);

interface Paged {
  cursor?: string | null;
  limit?: number | null;
  sortDirection: "asc" | "desc";
}

/** A cursor is the id of a page's first entry, so it stays good as the thread grows. */
function paginate<T>(oldestFirst: T[], idOf: (entry: T) => string, { cursor, limit, sortDirection }: Paged) {
  const entries = sortDirection === "asc" ? oldestFirst : oldestFirst.toReversed();
  const start = cursor ? entries.findIndex((entry) => idOf(entry) === cursor) : 0;
  if (start < 0) throw new UserError(`The cursor ${cursor} is not in this thread. Start again without one.`);
  const end = start + (limit ?? PAGE_SIZE);
  const cursorOf = (entry: T | undefined) => (entry ? idOf(entry) : null);
  return {
    data: entries.slice(start, end),
    nextCursor: cursorOf(entries[end]),
    backwardsCursor: cursorOf(entries[start]),
  };
}

const archiveOrDelete = (name: "thread/archive" | "thread/delete") =>
  method({
    params: v.object(OfThread),
    result: Nothing,
    run: ({ threadId }, { hub }) => hub.archiveOrDelete(name, threadId).then(() => ({})),
  });

export const STORED_METHODS: Methods = {
  "thread/list": method({
    params: v.object({
      ...Paging,
      cwd: v.nullish(v.union([text, v.array(text)])),
      archived: v.nullish(v.boolean()),
      searchTerm: maybeText,
      sortKey: v.nullish(v.picklist(["created_at", "updated_at", "recency_at"])),
      sortDirection: v.nullish(Direction),
      modelProviders: v.nullish(v.array(text)),
      sourceKinds: v.nullish(v.array(text)),
      parentThreadId: maybeText,
      ancestorThreadId: maybeText,
    }),
    result: pageOf(Thread),
    async run(params, { hub }) {
      // Sub-agents are never listed.
      if (params.parentThreadId ?? params.ancestorThreadId) return { data: [], nextCursor: null };
      const folders = [params.cwd ?? []].flat().map((cwd) => resolveLinks(resolve(hub.host.cwd, cwd)));
      const query = {
        archived: params.archived ?? false,
        only: { cwd: folders, modelProvider: params.modelProviders ?? [], source: params.sourceKinds ?? [] },
        oldestFirst: params.sortDirection === "asc",
        searchTerm: params.searchTerm ?? "",
        sortKey: (params.sortKey ?? "created_at") === "created_at" ? "created_at" : "updated_at",
      } as const;
      const found = [] as ThreadSummary[];
      const limit = params.limit ?? PAGE_SIZE;
      let cursor = params.cursor ?? undefined;
      do {
        const page = await hub.agent.request("thread/list", { ...query, cursor, limit: limit - found.length });
        found.push(...page.data);
        cursor = page.nextCursor ?? undefined;
        // A long search lets other clients' messages through.
        await pause();
      } while (cursor && found.length < limit);
      return { data: found.map((summary) => threadFrom(hub, summary)), nextCursor: cursor ?? null };
    },
  }),

  "thread/read": method({
    params: v.object({ ...OfThread, includeTurns: v.nullish(v.boolean(), false) }),
    result: v.object({ thread: Thread }),
    async run({ threadId, includeTurns }, { hub }) {
      const facts = await readThread(hub, threadId, includeTurns);
      return { thread: threadFrom(hub, facts, facts.turns) };
    },
  }),

  "thread/turns/list": method({
    params: v.object({
      ...OfThread,
      ...Paging,
      sortDirection: v.nullish(Direction, "desc"),
      itemsView: v.nullish(ItemsView, "summary"),
    }),
    result: pageOf(Turn),
    async run(params, { hub }) {
      const page = paginate((await readThread(hub, params.threadId, true)).turns, ({ id }) => id, params);
      return { ...page, data: page.data.map((turn) => turnFrom(turn, params.itemsView)) };
    },
  }),

  "thread/items/list": method({
    params: v.object({ ...OfThread, ...Paging, turnId: maybeText, sortDirection: v.nullish(Direction, "asc") }),
    result: pageOf(v.object({ turnId: text, item: Item })),
    async run(params, { hub }) {
      const { turns } = await readThread(hub, params.threadId, true);
      const entries = turns
        .filter(({ id }) => id === (params.turnId ?? id))
        .flatMap(({ id: turnId, items }) => items.map((item) => ({ turnId, item: itemFrom(item) })));
      return paginate(entries, ({ item }) => item.id, params);
    },
  }),

  "thread/name/set": method({
    params: v.object({ ...OfThread, name: text }),
    result: Nothing,
    async run(params, { hub }) {
      hub.warn(params.threadId, await hub.agent.request("thread/name/set", params));
      return {};
    },
  }),

  "thread/archive": archiveOrDelete("thread/archive"),
  "thread/delete": archiveOrDelete("thread/delete"),
  "thread/unarchive": method({
    params: v.object(OfThread),
    result: v.object({ thread: Thread }),
    async run({ threadId }, { hub }) {
      hub.warn(threadId, await hub.agent.request("thread/unarchive", { threadId }));
      hub.notify("thread/unarchived", { threadId });
      return { thread: threadFrom(hub, await readThread(hub, threadId, false)) };
    },
  }),

  getConversationSummary: method({
    params: v.union([v.object({ conversationId: text }), v.object({ rolloutPath: text })]),
    result: v.object({ summary: v.looseObject({ conversationId: text, path: maybeText, preview: text, cwd: text }) }),
    async run(params, { hub }) {
      const id =
        "conversationId" in params
          ? params.conversationId
          : basename(params.rolloutPath).replace(/^rollout-.{20}(.{36}).*/, "$1");
      const thread = threadFrom(hub, await readThread(hub, id, false));
      const { path, preview, cwd, modelProvider, cliVersion, source, gitInfo } = thread;
      const timestamp = new Date(thread.createdAt * 1000).toISOString();
      const updatedAt = new Date(thread.updatedAt * 1000).toISOString();
      const facts = { path, preview, cwd, modelProvider, cliVersion, source, gitInfo, timestamp, updatedAt };
      return { summary: { conversationId: thread.id, ...facts } };
    },
  }),
};
