// Listing, reading and archiving threads, which need not be loaded.

import { basename, resolve } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { resolveLinks } from "../../host/paths.ts";
import { OfThread, text } from "../../protocol/fields.ts";
import type { ThreadSummary } from "../../protocol/threads.ts";
import { type Methods, method } from "../method.ts";
import { Direction, maybeText, Nothing, PAGE_SIZE, Paging, pageOf, sliceOf, Thread, threadFrom } from "../shapes.ts";
import { readThread } from "./lookup.ts";
import { idsFor, MetadataFilter } from "./organizing.ts";

const archiveOrDelete = (name: "thread/archive" | "thread/delete") =>
  method({
    params: v.object(OfThread),
    result: Nothing,
    run: async ({ threadId }, { hub }) => void (await hub.archiveOrDelete(name, threadId)),
  });

export const STORED_METHODS: Methods = {
  "thread/list": method({
    params: v.object({
      ...Paging,
      cwd: v.nullish(v.union([text, v.array(text)])),
      archived: v.nullish(v.boolean()),
      searchTerm: maybeText,
      sortKey: v.nullish(v.picklist(["created_at", "updated_at", "recency_at", "section_position"])),
      sortDirection: v.nullish(Direction),
      modelProviders: v.nullish(v.array(text)),
      sourceKinds: v.nullish(v.array(text)),
      parentThreadId: maybeText,
      ancestorThreadId: maybeText,
      ...MetadataFilter.entries,
    }),
    result: pageOf(Thread),
    async run(params, { hub }) {
      // Sub-agents are never listed.
      if (params.parentThreadId ?? params.ancestorThreadId) return { data: [], nextCursor: null };
      const folders = [params.cwd ?? []].flat().map((cwd) => resolveLinks(resolve(hub.host.cwd, cwd)));
      const metadata = await hub.agent.request("thread/metadata/read", {});
      const query = {
        archived: params.archived ?? false,
        only: { cwd: folders, modelProvider: params.modelProviders ?? [], source: params.sourceKinds ?? [] },
        ...idsFor(params, metadata),
        oldestFirst: params.sortDirection === "asc",
        searchTerm: params.searchTerm ?? "",
        sortKey: (params.sortKey ?? "created_at") === "created_at" ? "created_at" : "updated_at",
      } as const;
      const found = [] as ThreadSummary[];
      // A section has an order of its own, so all of it is found before it is paged.
      const isInSectionOrder = params.sortKey === "section_position";
      if (isInSectionOrder && !params.sectionId) throw new UserError("sortKey: section_position needs a sectionId.");
      const limit = isInSectionOrder ? Number.MAX_SAFE_INTEGER : (params.limit ?? PAGE_SIZE);
      let cursor = isInSectionOrder ? undefined : (params.cursor ?? undefined);
      do {
        const page = await hub.agent.request("thread/list", { ...query, cursor, limit: limit - found.length });
        found.push(...page.data);
        cursor = page.nextCursor ?? undefined;
        // A long search lets other clients' messages through.
        await pause();
      } while (cursor && found.length < limit);
      const data = found.map((summary) => threadFrom(hub, { ...summary, metadata: metadata[summary.id] }));
      if (!isInSectionOrder) return { data, nextCursor: cursor ?? null };
      const rank = ({ id }: { id: string }) =>
        (metadata[id]?.sectionPosition ?? 0) * (params.sortDirection === "desc" ? -1 : 1);
      return sliceOf(
        data.sort((a, b) => rank(a) - rank(b)),
        params,
      );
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

  "thread/name/set": method({
    params: v.object({ ...OfThread, name: text }),
    result: Nothing,
    async run(params, { hub }) {
      hub.warn(params.threadId, await hub.agent.request("thread/name/set", params));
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
