// Finds text in what the person and the model have said, in upper or lower case alike.
import { setImmediate as pause } from "node:timers/promises";
import type { ThreadItem, Turn } from "../../protocol/items.ts";
import type { Params, Result } from "../../protocol/requests.ts";
import type { Occurrence, ThreadSummary } from "../../protocol/threads.ts";
import { ifReadable, rolloutFileAt } from "../../rollout/files.ts";
import { readThread } from "../../rollout/read.ts";
import { transcriptOf } from "../../rollout/transcript.ts";
import { liveRecordsOf } from "../../rollout/turns.ts";
import { wordsOf } from "../thread/input.ts";
import type { StoredThreads } from "./stored-threads.ts";

const THREADS_PER_PAGE = 200;
const SNIPPET_MARGIN = 60;

function wordsIn(item: ThreadItem): string {
  if (item.type === "agentMessage") return item.text;
  return item.type === "userMessage" ? wordsOf(item.content) : "";
}

export function* occurrencesIn(turns: Turn[], term: string): Generator<Occurrence> {
  const pattern = new RegExp(RegExp.escape(term), "giu");
  for (const { id: turnId, items } of turns) {
    for (const item of items) {
      const words = wordsIn(item);
      for (const { index, 0: match } of words.matchAll(pattern)) {
        const start = Math.min(index, SNIPPET_MARGIN);
        const snippet = words.slice(index - start, index + match.length + SNIPPET_MARGIN).toWellFormed();
        yield { turnId, itemId: item.id, snippet, snippetMatchRange: { start, end: start + match.length } };
      }
    }
  }
}

function snippetOf(codexHome: string, { path, archived }: ThreadSummary, term: string): string | undefined {
  const file = rolloutFileAt(path, archived);
  const ignore = () => {};
  const records = (file && ifReadable(path, () => readThread(codexHome, file), ignore)?.records) ?? [];
  const [first] = occurrencesIn(transcriptOf(liveRecordsOf(records).records), term);
  return first?.snippet;
}

export async function searchThreads(
  codexHome: string,
  stored: StoredThreads,
  { searchTerm, limit = THREADS_PER_PAGE, ...query }: Params<"thread/search">,
): Promise<Result<"thread/search">> {
  const page = await stored.list({ ...query, limit: THREADS_PER_PAGE });
  const data: Result<"thread/search">["data"] = [];
  for (const [index, thread] of page.data.entries()) {
    if (data.length >= limit) return { data, nextCursor: (await stored.list({ ...query, limit: index })).nextCursor };
    const snippet = snippetOf(codexHome, thread, searchTerm);
    if (snippet !== undefined) data.push({ thread, snippet });
    // Other requests are answered meanwhile.
    await pause();
  }
  return { data, nextCursor: page.nextCursor };
}
