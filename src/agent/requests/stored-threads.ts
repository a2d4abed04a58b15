// The requests about stored threads, loaded or not.

import { statSync } from "node:fs";
import { loadConfig } from "../../config/load.ts";
import type { Host } from "../../host/host.ts";
import type { Params, Result } from "../../protocol/requests.ts";
import type { ThreadPage, ThreadQuery } from "../../protocol/threads.ts";
import { filesOfThread, setArchived } from "../../rollout/archive.ts";
import { databaseFolders, indexPlace } from "../../rollout/codex-index.ts";
import { currentFiles, type RolloutFile } from "../../rollout/files.ts";
import { findThread } from "../../rollout/find.ts";
import { Listing, summarise } from "../../rollout/listing.ts";
import { storeName, tidyName } from "../../rollout/names.ts";
import { readThread } from "../../rollout/read.ts";
import { Transcript } from "../../rollout/transcript.ts";
import { liveRecordsOf } from "../../rollout/turns.ts";
import type { Threads } from "../thread/threads.ts";

const KEPT_MS = 30_000;

export class StoredThreads {
  /** A change to any thread drops the listing, which would be out of date. */
  private listing: Listing | undefined;
  /** A client asks for one page of a thread after another, so the last thread that was read is kept for a while. */
  private lastRead: { version: string; transcript: Transcript } | undefined;
  private readonly forgetting = setTimeout(() => {
    this.lastRead = undefined;
  }, KEPT_MS).unref();

  constructor(
    private readonly host: Host,
    private readonly threads: Threads,
  ) {}

  list(query: ThreadQuery): Promise<ThreadPage> {
    this.listing ??= new Listing(this.host.codexHome);
    return this.listing.page(query);
  }

  read({ thread, cwd = this.host.cwd, includeTurns }: Params<"thread/read">): Result<"thread/read"> {
    const { codexHome } = this.host;
    const file = findThread(codexHome, thread, cwd);
    return { ...summarise(codexHome, file), turns: includeTurns ? this.transcriptIn(file).turns() : [] };
  }

  transcript(idOrName: string): Transcript {
    return this.transcriptIn(findThread(this.host.codexHome, { idOrName }, this.host.cwd));
  }

  async rename(threadId: string, name: string): Promise<{ warnings: string[] }> {
    const { host } = this;
    this.listing = undefined;
    const loaded = this.threads.find(threadId);
    if (loaded) return { warnings: await loaded.rename(name) };
    filesOfThread(host.codexHome, threadId);
    return { warnings: await storeName(host, loadConfig(host, {}).layers, threadId, tidyName(name)) };
  }

  async setArchived(threadId: string, archived: boolean): Promise<{ warnings: string[] }> {
    const { host } = this;
    const folders = databaseFolders(host, loadConfig(host, {}).layers);
    filesOfThread(host.codexHome, threadId);
    if (archived) await this.threads.close(threadId);
    setArchived(host.codexHome, threadId, archived);
    this.listing = undefined;
    const current = currentFiles(filesOfThread(host.codexHome, threadId)).get(threadId);
    return { warnings: current ? await indexPlace(folders, current) : [] };
  }

  async delete(threadId: string): Promise<Result<"thread/delete">> {
    try {
      return { warnings: await (await import("./delete-thread.ts")).deleteThread(this.host, this.threads, threadId) };
    } finally {
      this.listing = undefined;
    }
  }

  private transcriptIn(file: RolloutFile): Transcript {
    const { ino, size, mtimeMs } = statSync(file.path);
    const version = [file.path, ino, size, mtimeMs].join();
    if (this.lastRead?.version === version) return this.lastRead.transcript;
    const transcript = new Transcript(liveRecordsOf(readThread(this.host.codexHome, file).records).records);
    this.lastRead = { version, transcript };
    this.forgetting.refresh();
    return transcript;
  }
}
