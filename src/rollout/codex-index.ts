// Keeps Codex's SQLite index of threads true to what codEx has archived, unarchived or renamed. Codex trusts that index
// over the files. One that is absent, locked or of an unknown shape is left as it is.
import { join, resolve } from "node:path";
import type { Layer } from "../config/layer.ts";
import { codeOf, messageOf } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { expandHome } from "../host/paths.ts";
import type { RolloutFile } from "./files.ts";

export const LOCK_WAIT_MS = 1000;

/** Codex's databases are in its home, unless `sqlite_home` or a variable has moved them. */
export function databaseFolders(host: Host, layers: Layer[]): string[] {
  const configured = [...layers.map(({ values }) => values.sqlite_home), host.env.CODEX_SQLITE_HOME];
  const moved = configured.flatMap((path) =>
    typeof path === "string" ? resolve(host.codexHome, expandHome(path, host.home)) : [],
  );
  return [...new Set([host.codexHome, ...moved])];
}

/** Resolves to a warning for each index that may hold the thread and was not changed. */
async function updateRow(
  folders: string[],
  threadId: string,
  columns: Record<string, string | number | null>,
): Promise<string[]> {
  const paths = folders.flatMap((folder) =>
    listFolder(folder).flatMap((name) => (/^state_\d+\.sqlite$/.test(name) ? join(folder, name) : [])),
  );
  if (paths.length === 0) return [];
  const { Database } = await import("bun:sqlite");
  const assignments = Object.keys(columns).map((column) => `${column} = ?`);
  return paths.flatMap((path) => {
    try {
      using database = new Database(path, { readwrite: true });
      database.run(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
      // Reading needs no lock, so an index that Codex is writing to matters only if it holds the thread.
      if (!database.query("SELECT 1 FROM threads WHERE id = ?").get(threadId)) return [];
      database.run(`UPDATE threads SET ${assignments.join(", ")} WHERE id = ?`, [...Object.values(columns), threadId]);
      return [];
    } catch (error) {
      const advice = codeOf(error)?.startsWith("SQLITE_BUSY") ? " Close Codex, then do this again." : "";
      return `Codex may not see this change, because its index ${path} was left alone: ${messageOf(error)}.${advice}`;
    }
  });
}

/** `file` is the thread's current rollout, where it now lies. */
export function indexPlace(folders: string[], { threadId, path, archived }: RolloutFile): Promise<string[]> {
  const archivedAt = archived ? Math.floor(Date.now() / 1000) : null;
  return updateRow(folders, threadId, { rollout_path: path, archived: Number(archived), archived_at: archivedAt });
}

export function indexName(folders: string[], threadId: string, name: string): Promise<string[]> {
  // Codex takes the name of a thread in the older form of rollout from its title.
  return updateRow(folders, threadId, { name, title: name });
}
