// Searching for files by their names, and for threads by what was said in them.
import { basename } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { OfThread, text, texts } from "../../protocol/fields.ts";
import { Occurrence } from "../../protocol/threads.ts";
import { RequestId } from "../client.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import {
  Direction,
  FoundFile,
  few,
  Nothing,
  offsetOf,
  PAGE_SIZE,
  Paging,
  pageOf,
  searchTerm,
  Thread,
  threadFrom,
} from "../shapes.ts";

const Match = v.object({ thread: Thread, snippet: text });
const someText = v.pipe(searchTerm, v.trim(), v.nonEmpty("Expected some text"));

async function findFiles(hub: ClientHub, roots: string[], query: string): Promise<v.InferOutput<typeof FoundFile>[]> {
  const search = async (root: string) =>
    (await hub.agent.request("fuzzyFileSearch", { cwd: root, query })).matches.map(
      ({ path, isFolder, indices }, rank, all) => {
        const match_type = isFolder ? "directory" : "file";
        return { root, path, indices, match_type, file_name: basename(path), score: all.length - rank };
      },
    );
  return (await Promise.all(roots.map(search))).flat();
}

const threadSearch = (isStreamed: boolean) =>
  method({
    params: v.object({
      ...Paging,
      searchTerm: someText,
      archived: v.nullish(v.boolean(), false),
      sortKey: v.nullish(v.picklist(["created_at", "updated_at", "recency_at"]), "created_at"),
      sortDirection: v.nullish(Direction),
      sourceKinds: v.nullish(texts, []),
    }),
    result: pageOf(Match),
    async run({ searchTerm, archived, sourceKinds: source, ...params }, { hub, client, requestId }) {
      const cancelled = new AbortController();
      client.threadSearches.set(requestId, cancelled);
      using _ = { [Symbol.dispose]: () => void client.threadSearches.delete(requestId) };
      const sortKey = params.sortKey === "created_at" ? "created_at" : "updated_at";
      const only = { source, cwd: [], modelProvider: [] };
      const query = { searchTerm, archived, only, sortKey, oldestFirst: params.sortDirection === "asc" } as const;
      const metadata = await hub.agent.request("thread/metadata/read", {});
      const limit = params.limit ?? PAGE_SIZE;
      const data: v.InferOutput<typeof Match>[] = [];
      let cursor = params.cursor ?? undefined;
      do {
        const page = await hub.agent.request("thread/search", { ...query, cursor, limit: limit - data.length });
        if (cancelled.signal.aborted) throw new UserError("The search was cancelled.");
        const found = page.data.map(({ thread, snippet }) => ({
          thread: threadFrom(hub, { ...thread, metadata: metadata[thread.id] }),
          snippet,
        }));
        if (isStreamed && found.length > 0) client.notify("thread/search/partial", { requestId, data: found });
        data.push(...found);
        cursor = page.nextCursor ?? undefined;
      } while (cursor && data.length < limit);
      return { data, nextCursor: cursor ?? null };
    },
  });

const cancelSearch = method({
  params: v.object({ requestId: RequestId }),
  result: Nothing,
  run: async ({ requestId }, { client }) => client.threadSearches.get(requestId)?.abort(),
});

export const SEARCH_METHODS: Methods = {
  fuzzyFileSearch: method({
    params: v.object({ query: searchTerm, roots: few(text) }),
    result: v.object({ files: v.array(FoundFile) }),
    run: async ({ query, roots }, { hub }) => ({ files: await findFiles(hub, roots, query) }),
  }),
  "fuzzyFileSearch/sessionStart": method({
    params: v.object({ sessionId: text, roots: few(text) }),
    result: Nothing,
    async run({ sessionId, roots }, { client }) {
      client.fileSearches.set(sessionId, { roots });
    },
  }),
  "fuzzyFileSearch/sessionUpdate": method({
    params: v.object({ sessionId: text, query: searchTerm }),
    result: Nothing,
    async run({ sessionId, query }, { hub, client }) {
      const roots = client.fileSearches.get(sessionId)?.roots;
      if (!roots) throw new UserError(`sessionId: The file search ${sessionId} was not found.`);
      const session = { roots };
      client.fileSearches.set(sessionId, session);
      const files = query ? await findFiles(hub, roots, query) : [];
      // A later query, or a stop, has made this one's results stale.
      if (client.fileSearches.get(sessionId) !== session) return;
      client.notify("fuzzyFileSearch/sessionUpdated", { sessionId, query, files });
      client.notify("fuzzyFileSearch/sessionCompleted", { sessionId });
    },
    answersFirst: true,
  }),
  "fuzzyFileSearch/sessionStop": method({
    params: v.object({ sessionId: text }),
    result: Nothing,
    async run({ sessionId }, { client }) {
      client.fileSearches.delete(sessionId);
    },
  }),

  "thread/search": threadSearch(false),
  "thread/search/stream": threadSearch(true),
  "thread/search/cancel": cancelSearch,
  "thread/search/stream/cancel": cancelSearch,
  "thread/searchOccurrences": method({
    params: v.object({ ...OfThread, ...Paging, searchTerm: someText }),
    result: pageOf(v.object({ ...Occurrence.entries, turnCursor: text })),
    async run({ threadId, searchTerm, cursor, limit: given }, { hub }) {
      const start = offsetOf(cursor);
      const limit = given ?? PAGE_SIZE;
      const found = await hub.agent.request("thread/occurrences", { threadId, searchTerm, start, limit: limit + 1 });
      const data = found.slice(0, limit).map((occurrence) => ({ ...occurrence, turnCursor: occurrence.turnId }));
      return { data, nextCursor: found.length > limit ? String(start + limit) : null };
    },
  }),
};
