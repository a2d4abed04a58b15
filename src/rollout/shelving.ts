// Archiving and deleting a stored thread. Each takes all of the thread's files, and only while nobody is writing to it.
import { renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UserError } from "../host/errors.ts";
import { makePrivateFolder } from "../host/files.ts";
import { type RolloutFile, rolloutFiles } from "./files.ts";
import { lockThread } from "./lock.ts";
import { recordsOf } from "./read.ts";
import { metaIn } from "./records.ts";

export function filesOfThread(codexHome: string, threadId: string): RolloutFile[] {
  const files = rolloutFiles(codexHome).filter((file) => file.threadId === threadId);
  if (files.length === 0)
    throw new UserError(`Thread ${threadId} is not stored. A thread is stored with its first message.`);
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

function baseOf({ path }: RolloutFile): string | undefined {
  const [first] = recordsOf(path);
  return first && metaIn(first)?.history_base?.thread_id;
}

/** A fork that Codex made holds no copy of its parent's history, so the parent must stay. */
export function checkDeletable(codexHome: string, threadId: string): void {
  const segments = new Set(filesOfThread(codexHome, threadId).map((file) => file.segmentId));
  const files = rolloutFiles(codexHome, (problem) => {
    throw new UserError(`${problem} A fork there may need this thread, so archive it instead.`);
  });
  // Ids rise with time, and a fork is younger than its parent.
  const younger = files.filter((file) => file.threadId !== threadId && file.segmentId > threadId);
  const fork = younger.find((file) => segments.has(baseOf(file) ?? ""));
  if (!fork) return;
  throw new UserError(
    `Thread ${fork.threadId}, a fork that Codex made, keeps its start in this thread. Delete that first, or archive this one.`,
  );
}

export function deleteFiles(codexHome: string, threadId: string): void {
  const files = filesOfThread(codexHome, threadId);
  using _ = lockThread(codexHome, threadId);
  for (const { path } of files) rmSync(path);
}
