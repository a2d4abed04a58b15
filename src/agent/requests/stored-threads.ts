// The requests about stored threads, loaded or not.

import type { Requests } from "../../protocol/agent.ts";
import type { ThreadPage, ThreadQuery } from "../../protocol/threads.ts";
import { filesOfThread, setArchived } from "../../rollout/archive.ts";
import { findThread } from "../../rollout/find.ts";
import { Listing, summarise } from "../../rollout/listing.ts";
import { storeName, tidyName } from "../../rollout/names.ts";
import { readThread } from "../../rollout/read.ts";
import { transcriptOf } from "../../rollout/transcript.ts";
import { liveRecordsOf } from "../../rollout/turns.ts";
import type { Threads } from "../thread/threads.ts";

const listings = new WeakMap<Threads, Listing>();

export function list(threads: Threads, query: ThreadQuery): Promise<ThreadPage> {
  return listings.getOrInsertComputed(threads, () => new Listing(threads.host.codexHome)).page(query);
}

export function read(
  { host }: Threads,
  { thread, cwd = host.cwd, includeTurns }: Requests["thread/read"]["params"],
): Requests["thread/read"]["result"] {
  const file = findThread(host.codexHome, thread, cwd);
  const live = liveRecordsOf(includeTurns ? readThread(host.codexHome, file).records : []);
  return { ...summarise(host.codexHome, file), turns: transcriptOf(live.records) };
}

export async function rename(threads: Threads, threadId: string, name: string): Promise<void> {
  listings.delete(threads);
  const loaded = threads.find(threadId);
  if (loaded) return loaded.rename(name);
  filesOfThread(threads.host.codexHome, threadId);
  await storeName(threads.host.codexHome, threadId, tidyName(name));
}

export async function archive(threads: Threads, threadId: string, archived: boolean): Promise<void> {
  filesOfThread(threads.host.codexHome, threadId);
  if (archived) await threads.close(threadId);
  setArchived(threads.host.codexHome, threadId, archived);
  listings.delete(threads);
}

export async function remove(threads: Threads, threadId: string): Promise<{ warnings: string[] }> {
  const { deleteThread } = await import("./delete-thread.ts");
  const warnings = await deleteThread(threads, threadId).finally(() => listings.delete(threads));
  return { warnings };
}
