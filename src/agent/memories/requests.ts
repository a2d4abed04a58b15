// What a person can ask about memories, and the ways to have them forgotten.
import { existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import { memoryPaths, usesMemories } from "../../config/memories.ts";
import { UserError } from "../../host/errors.ts";
import { listFolder, makePrivateFolder, readTextIfPresent, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { waitForLock } from "../../host/lock.ts";
import type { Params, Result } from "../../protocol/requests.ts";
import { findThread } from "../../rollout/find.ts";
import { ThreadLog } from "../../rollout/log.ts";
import { isPaginated } from "../../rollout/meta.ts";
import { storeRecord } from "../../rollout/records.ts";
import type { Threads } from "../thread/threads.ts";
import { CodexState } from "./codex-state.ts";
import { readSummary } from "./context.ts";
import { readProgress, writeProgress } from "./progress.ts";

const LOCK_WAIT_MS = 2000;

export function summaryFor({ codexHome }: Host, config: Config): Result<"thread/memory/read"> {
  const summary = usesMemories(config) ? readSummary(memoryPaths(codexHome)) : "";
  return { summary: summary.trim() ? summary : null };
}

export function memorySettings({ codexHome }: Host, { features, settings }: Config): Result<"memory/settings/read"> {
  const paths = memoryPaths(codexHome);
  return {
    enabled: features.memories,
    use: settings.memories.use_memories,
    generate: settings.memories.generate_memories,
    folder: paths.root,
    failure: readProgress(paths).failure?.message ?? null,
  };
}

export function setMemoryMode(host: Host, threads: Threads, { threadId, mode }: Params<"thread/memoryMode/set">): void {
  const { codexHome, cwd } = host;
  using opened = new DisposableStack();
  const log =
    threads.find(threadId)?.log ??
    opened.adopt(ThreadLog.open(codexHome, findThread(codexHome, { idOrName: threadId }, cwd), false), (it) =>
      it.close(),
    );
  // Codex takes the mode from the last meta line when it first indexes a rollout. Its paginated ones are indexed already.
  const forCodex = isPaginated(log.meta) ? [] : [storeRecord("session_meta", { ...log.meta, memory_mode: mode })];
  log.append(...forCodex, storeRecord("memory_mode", { memory_mode: mode }));
  if (mode === "disabled") rmSync(join(memoryPaths(codexHome).threadSummaries, `${log.meta.id}.md`), { force: true });
  new CodexState(host, loadConfig(host, {})).setMode(log.meta.id, mode);
}

export async function resetMemories(host: Host, threads: Threads): Promise<void> {
  const paths = memoryPaths(host.codexHome);
  if (lstatSync(paths.root, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new UserError(`${paths.root} is a link, so codEx will not empty it. Remove its files yourself.`);
  }
  threads.memoryWriter.stop();
  using _ = await waitForLock(paths.lock, "exclusive", AbortSignal.timeout(LOCK_WAIT_MS)).catch((error: unknown) => {
    if (!(error instanceof Error) || error.name !== "AbortError") throw error;
    throw new UserError("Another process is writing memories. Try again in a few minutes.");
  });
  new CodexState(host, loadConfig(host, {})).forgetSummaries();
  const { version } = readProgress(paths);
  writeProgress(paths, { version, resetAt: Date.now() / 1000, examined: {}, folded: {} });
  const hadNotes = existsSync(paths.notes);
  for (const name of listFolder(paths.root)) rmSync(join(paths.root, name), { recursive: true, force: true });
  // The sandbox of a loaded thread opens this folder.
  if (hadNotes) makePrivateFolder(paths.notes);
}

/** Removes a thread's summaries, codEx's and Codex's. Returns a warning if the memories may have drawn on one. */
export function deleteSummaries(codexHome: string, threadId: string): string[] {
  const { root, threadSummaries } = memoryPaths(codexHome);
  const ofCodex = join(root, "rollout_summaries");
  const summaries = [
    join(threadSummaries, `${threadId}.md`),
    ...listFolder(ofCodex).flatMap((name) => (name.endsWith(".md") ? join(ofCodex, name) : [])),
  ].filter((path) => readTextIfPresent(path)?.startsWith(`thread_id: ${threadId}`));
  for (const path of summaries) rmSync(path, { force: true });
  const rawPath = join(root, "raw_memories.md");
  const sections = readTextIfPresent(rawPath)?.split(/^(?=## Thread `)/m) ?? [];
  const kept = sections.filter((section) => !section.startsWith(`## Thread \`${threadId}\``));
  if (kept.length < sections.length) writeAtomically(rawPath, kept.join(""));
  return summaries.length > 0 ? [`What was learnt from the thread may remain in ${root}. /memories can reset it.`] : [];
}
