// The requests about stored threads, loaded or not.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../config/load.ts";
import type { Requests } from "../protocol/agent.ts";
import type { ThreadPage, ThreadQuery } from "../protocol/threads.ts";
import { Background } from "../rewind/background.ts";
import { storesBeside } from "../rewind/prune.ts";
import { workspaceOf } from "../rewind/workspace.ts";
import { rolloutFiles } from "../rollout/files.ts";
import { findThread } from "../rollout/find.ts";
import { Listing, summarise } from "../rollout/listing.ts";
import { lockThread } from "../rollout/lock.ts";
import { forgetName, storeName, tidyName } from "../rollout/names.ts";
import { deleteQueue } from "../rollout/queue.ts";
import { readThread, recordsOf } from "../rollout/read.ts";
import { checkDeletable, deleteFiles, filesOfThread, setArchived } from "../rollout/shelving.ts";
import { subAgentsOf } from "../rollout/subagents.ts";
import { transcriptOf } from "../rollout/transcript.ts";
import { liveRecordsOf } from "../rollout/turns.ts";
import type { Threads } from "./threads.ts";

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

/** A thread that has moved has snapshots in several workspaces. Its forks have their own entries, which stay. */
async function deleteSnapshots({ host }: Threads, threadId: string): Promise<void> {
  const workspace = workspaceOf(host, loadConfig(host, {}));
  for (const storeDir of storesBeside(workspace).filter((dir) => existsSync(join(dir, "threads", threadId)))) {
    using background = new Background({ ...workspace, storeDir }, () => {});
    await background.run("forget", threadId);
  }
}

/** They hold parts of the conversation. Those of rewound turns count too. */
function deleteSubAgents(codexHome: string, threadId: string): void {
  using _ = lockThread(codexHome, threadId);
  const records = filesOfThread(codexHome, threadId).flatMap(({ path }) => [...recordsOf(path)]);
  const stored = new Set(rolloutFiles(codexHome).map((file) => file.threadId));
  for (const { thread_id: id } of subAgentsOf(threadId, records)) if (stored.has(id)) deleteFiles(codexHome, id);
}

export async function remove(threads: Threads, threadId: string): Promise<void> {
  const { codexHome } = threads.host;
  checkDeletable(codexHome, threadId);
  await threads.close(threadId);
  deleteSubAgents(codexHome, threadId);
  deleteFiles(codexHome, threadId);
  deleteQueue(codexHome, threadId);
  listings.delete(threads);
  await forgetName(codexHome, threadId);
  await deleteSnapshots(threads, threadId);
}
