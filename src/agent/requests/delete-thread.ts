// Deleting a thread removes its text, and that of its sub-agents, from every place where codEx or Codex keeps it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import { messageOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { storesBeside, workspaceOf } from "../../rewind/workspace.ts";
import { deleteFiles, filesToDelete } from "../../rollout/archive.ts";
import { type Erasure, eraseFromDatabases } from "../../rollout/codex-databases.ts";
import { databaseFolders } from "../../rollout/codex-index.ts";
import { rolloutFiles } from "../../rollout/files.ts";
import { forgetImported } from "../../rollout/import-history.ts";
import { lockThread } from "../../rollout/lock.ts";
import { forgetMetadata } from "../../rollout/metadata.ts";
import { forgetName } from "../../rollout/names.ts";
import { deleteQueue } from "../../rollout/queue.ts";
import { deleteFilesNamedAfter, deleteUnfinishedRollouts } from "../../rollout/side-files.ts";
import { deleteSummaries } from "../memories/requests.ts";
import type { Threads } from "../thread/threads.ts";
import { forgetPrompts } from "./prompt-history.ts";

/** A thread that has moved has snapshots in several workspaces. Its forks have their own entries, which stay. */
async function deleteSnapshots(host: Host, config: Config, threadId: string): Promise<void> {
  const workspace = workspaceOf(host, config);
  for (const storeDir of storesBeside(workspace).filter((dir) => existsSync(join(dir, "threads", threadId)))) {
    using worker = new SnapshotWorker(host, { ...workspace, storeDir });
    await worker.run("forget", threadId);
  }
}

function eraseFromCodex(host: Host, { layers }: Config, ids: string[]): Erasure {
  const erasures = databaseFolders(host, layers).map((folder) => eraseFromDatabases(folder, ids));
  return {
    wasFound: erasures.some(({ wasFound }) => wasFound),
    warnings: erasures.flatMap(({ warnings }) => warnings),
  };
}

/** Returns a warning for each place where the text may remain. */
export async function deleteThread(host: Host, threads: Threads, threadId: string): Promise<string[]> {
  const { codexHome } = host;
  const config = loadConfig(host, {});
  const isKnown = threads.find(threadId) || rolloutFiles(codexHome).some((file) => file.threadId === threadId);
  if (!isKnown && v.is(v.pipe(v.string(), v.uuid()), threadId)) {
    // A database that was locked when the thread was deleted still has its rows.
    using _ = lockThread(codexHome, threadId);
    const { wasFound, warnings } = eraseFromCodex(host, config, [threadId]);
    if (wasFound) return warnings;
  }
  // A thread that cannot be deleted stays loaded. Closing one may store more of it, so its files are listed again.
  filesToDelete(codexHome, threadId);
  await threads.close(threadId);
  const files = filesToDelete(codexHome, threadId);
  deleteFiles(codexHome, files);
  deleteUnfinishedRollouts(codexHome);
  const threadIds = new Set(files.map((file) => file.threadId));
  const { warnings } = eraseFromCodex(host, config, [...threadIds.union(new Set(files.map((file) => file.segmentId)))]);
  for (const id of threadIds) {
    warnings.push(...deleteSummaries(codexHome, id));
    deleteQueue(codexHome, id);
    deleteFilesNamedAfter(codexHome, id);
    await forgetName(codexHome, id);
    for (const forget of [forgetMetadata, forgetImported])
      await forget(codexHome, id).catch((error) => warnings.push(messageOf(error)));
    await forgetPrompts(host, id);
    await deleteSnapshots(host, config, id);
  }
  return warnings;
}
