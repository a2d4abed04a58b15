// One round of writing memories, under the lock that Codex takes too. A failure waits for /memories to be shown.
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type MemoryPaths, memoryPaths } from "../../config/memories.ts";
import { messageOf } from "../../host/errors.ts";
import { listFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { tryLock } from "../../host/lock.ts";
import { readRateLimits } from "../../model/auth/chatgpt/usage.ts";
import { rolloutFiles } from "../../rollout/files.ts";
import type { Thread } from "../thread/thread.ts";
import { MemoryModel } from "./ask.ts";
import { CodexState } from "./codex-state.ts";
import { changedSources, consolidate, hashOf } from "./consolidate.ts";
import { excerptOf, idleThreads, writeThreadSummary } from "./extract.ts";
import { type Progress, readProgress, writeProgress } from "./progress.ts";

const RETRY_AFTER_MS = 3_600_000;

class Round {
  private readonly paths: MemoryPaths;
  private readonly progress: Progress;
  private readonly thread: Pick<Thread, "log" | "settings">;
  private summarising: string | undefined;

  constructor(
    private readonly host: Host,
    { log, settings }: Thread,
    private readonly signal: AbortSignal,
  ) {
    this.paths = memoryPaths(host.codexHome);
    this.progress = readProgress(this.paths);
    // The thread may move to another provider during the round.
    this.thread = { log, settings };
  }

  async run(includesThreads: boolean): Promise<void> {
    const { progress } = this;
    if (Date.now() - (progress.failure?.at ?? 0) < RETRY_AFTER_MS) return;
    try {
      if (includesThreads) await this.summariseThreads();
      await this.foldIn();
    } catch (error) {
      if (this.signal.aborted) return;
      const threadIds = (progress.failure?.threadIds ?? []).concat(this.summarising ?? []);
      progress.failure = { at: Date.now(), message: messageOf(error), threadIds };
      writeProgress(this.paths, progress);
    }
  }

  /** Only a ChatGPT plan has a limit to ask about. */
  private async hasAllowance(): Promise<boolean> {
    const { client, config } = this.thread.settings;
    if (!(await client.connection.credentials.access(this.signal)).isChatGpt) return true;
    const { primary, secondary } = await readRateLimits(client.connection);
    const used = Math.max(primary?.usedPercent ?? 0, secondary?.usedPercent ?? 0);
    return 100 - used >= config.settings.memories.min_rate_limit_remaining_percent;
  }

  /** Codex deletes a thread without knowing of codEx's summary. */
  private dropDeletedThreads(): void {
    const { threadSummaries } = this.paths;
    let isComplete = true;
    const files = rolloutFiles(this.host.codexHome, () => {
      isComplete = false;
    });
    if (!isComplete) return;
    const stored = new Set(files.map(({ threadId }) => threadId));
    for (const name of listFolder(threadSummaries).filter((each) => /^[\da-f-]{36}\.md$/.test(each))) {
      if (!stored.has(basename(name, ".md"))) rmSync(join(threadSummaries, name), { force: true });
    }
    for (const id of Object.keys(this.progress.examined)) if (!stored.has(id)) delete this.progress.examined[id];
  }

  private async summariseThreads(): Promise<void> {
    const { host, paths, progress } = this;
    const { config } = this.thread.settings;
    const { secrets } = this.thread.log;
    const { settings } = config;
    const model = new MemoryModel(this.thread, settings.memories.extract_model, this.signal);
    const codex = new CodexState(host, config);
    const idle = await Array.fromAsync(idleThreads(host.codexHome, settings));
    this.dropDeletedThreads();
    // A thread that has failed goes last, so that it holds up no other.
    const lastFailure = (id: string) => progress.failure?.threadIds.lastIndexOf(id) ?? -1;
    let left = settings.memories.max_rollouts_per_startup;
    for (const thread of idle.sort((a, b) => lastFailure(a.id) - lastFailure(b.id))) {
      const { id, createdAt, updatedAt } = thread;
      if (left === 0) break;
      if (createdAt < progress.resetAt || progress.examined[id] === updatedAt) continue;
      this.signal.throwIfAborted();
      this.summarising = id;
      const isNew = !codex.hasSummary(id, updatedAt);
      const excerpt = isNew && (await excerptOf(host.codexHome, thread, settings, codex, secrets));
      if (excerpt) {
        if (!(await this.hasAllowance())) break;
        await writeThreadSummary(paths, thread, excerpt, model, secrets);
        progress.failure = undefined;
        left--;
      }
      progress.examined[id] = updatedAt;
      writeProgress(paths, progress);
    }
    this.summarising = undefined;
  }

  private async foldIn(): Promise<void> {
    const { paths, progress } = this;
    const { memories } = this.thread.settings.config.settings;
    const changed = changedSources(paths, progress.folded).slice(0, memories.max_raw_memories_for_consolidation);
    if (changed.length === 0 || !(await this.hasAllowance())) return;
    const model = new MemoryModel(this.thread, memories.consolidation_model, this.signal);
    for (const { path, text } of await consolidate(paths, changed, model, this.thread.log.secrets)) {
      if (text === null) delete progress.folded[path];
      else progress.folded[path] = hashOf(text);
    }
    progress.failure = undefined;
    writeProgress(paths, progress);
  }
}

/** Resolves to false if another round, of either program, holds the lock. */
export async function writeMemories(
  host: Host,
  thread: Thread,
  includesThreads: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  using lock = tryLock(memoryPaths(host.codexHome).lock);
  if (lock) await new Round(host, thread, signal).run(includesThreads);
  return lock !== undefined;
}
