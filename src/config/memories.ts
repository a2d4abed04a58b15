// Where memories lie, and whether a thread may use them.
import { join } from "node:path";
import type { Config } from "./config.ts";

export const usesMemories = ({ features, settings }: Config): boolean =>
  features.memories && settings.memories.use_memories;

export type MemoryPaths = ReturnType<typeof memoryPaths>;

/** Codex removes what it does not know from `rollout_summaries`, so codEx's summaries are one of its extensions. */
export function memoryPaths(codexHome: string) {
  const root = join(codexHome, "memories");
  return {
    root,
    summary: join(root, "memory_summary.md"),
    handbook: join(root, "MEMORY.md"),
    notes: join(root, "extensions", "ad_hoc", "notes"),
    threadSummaries: join(root, "extensions", "thread_summaries"),
    lock: join(codexHome, "memories.lock"),
    progress: join(codexHome, "memories_progress.json"),
  };
}
