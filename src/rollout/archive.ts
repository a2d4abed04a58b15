// Archiving and deleting a stored thread. Each takes all of the thread's files, and only while nobody is writing to it.
import { renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ThreadNotFound, UserError } from "../host/errors.ts";
import { makePrivateFolder } from "../host/files.ts";
import { type RolloutFile, rolloutFiles } from "./files.ts";
import { lockThread } from "./lock.ts";
import { type Meta, parentIdOf } from "./meta.ts";
import { recordsOf } from "./read.ts";
import { loadRecord } from "./records.ts";
import { deleteHookOutputs } from "./side-files.ts";
import { subAgentsOf } from "./subagents.ts";

export function filesOfThread(codexHome: string, threadId: string): RolloutFile[] {
  const files = rolloutFiles(codexHome).filter((file) => file.threadId === threadId);
  if (files.length === 0)
    throw new ThreadNotFound(`Thread ${threadId} is not stored. A thread is stored with its first message.`);
  return files;
}

export function setArchived(codexHome: string, threadId: string, archived: boolean): void {
  const files = filesOfThread(codexHome, threadId);
  using _ = lockThread(codexHome, threadId);
  for (const { path } of files.filter((file) => file.archived !== archived)) {
    const name = basename(path);
    const day = name.slice("rollout-".length).slice(0, 10).split("-");
    const target = join(codexHome, ...(archived ? ["archived_sessions"] : ["sessions", ...day]), name);
    makePrivateFolder(dirname(target));
    renameSync(path, target);
  }
}

function metaOf({ path }: RolloutFile): Meta | undefined {
  const [first] = recordsOf(path);
  return first && loadRecord(first, "session_meta")?.value;
}

/**
 * The files of the thread and of its sub-agents, which hold parts of the conversation, with the thread's own last. A
 * fork that Codex made holds no copy of its parent's history, so such a parent is refused.
 */
export function filesToDelete(codexHome: string, threadId: string): RolloutFile[] {
  const own = filesOfThread(codexHome, threadId);
  const files = rolloutFiles(codexHome, (problem) => {
    throw new UserError(`${problem} A fork there may need this thread, so archive it instead.`);
  });
  // Ids rise with time, so forks and sub-agents are younger than their parent.
  const younger = files
    .filter((file) => file.threadId !== threadId && file.segmentId > threadId)
    .sort((a, b) => (a.threadId < b.threadId ? -1 : 1))
    .map((file) => ({ file, meta: metaOf(file) }));
  const recorded = subAgentsOf(
    threadId,
    own.flatMap(({ path }) => [...recordsOf(path)]),
  );
  const family = new Set([threadId, ...recorded.map((agent) => agent.thread_id)]);
  // A sub-agent of Codex's is known only by the parent that it names.
  for (const { file, meta } of younger) {
    if (family.has(parentIdOf(meta?.source) ?? "")) family.add(file.threadId);
  }
  const toDelete = [...files.filter((file) => file.threadId !== threadId && family.has(file.threadId)), ...own];
  const segments = new Set(toDelete.map((file) => file.segmentId));
  const fork = younger.find(
    ({ file, meta }) => !family.has(file.threadId) && segments.has(meta?.history_base?.thread_id ?? ""),
  );
  if (!fork) return toDelete;
  throw new UserError(
    `Thread ${fork.file.threadId}, a fork that Codex made, keeps its start in this thread. Delete that first, or archive this one.`,
  );
}

/** Deletes nothing if one of the threads is open in another process. */
export function deleteFiles(codexHome: string, files: RolloutFile[]): void {
  using locks = new DisposableStack();
  for (const threadId of new Set(files.map((file) => file.threadId).reverse()))
    locks.use(lockThread(codexHome, threadId));
  deleteHookOutputs(codexHome, files);
  for (const { path } of files) rmSync(path);
}
