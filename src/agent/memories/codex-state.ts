// What Codex keeps about memories in its SQLite files, so that a choice made in either program holds in both.
import { Database } from "bun:sqlite";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { listFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { databaseFolders } from "../../rollout/codex-index.ts";

const STATE = /^state_\d+\.sqlite$/;
const MEMORIES = /^memories_(v\d+_)?\d+\.sqlite$/;
const LOCK_WAIT_MS = 1000;

export class CodexState {
  private readonly folders: string[];

  constructor(host: Host, config: Config) {
    this.folders = databaseFolders(host, config.layers);
  }

  /** Whether Codex has kept the thread out of memories, or has run it on another provider. */
  excludes(threadId: string, provider: string): boolean {
    const query = "SELECT 1 FROM threads WHERE id = ? AND (memory_mode != 'enabled' OR model_provider != ?)";
    return this.run(STATE, query, threadId, provider);
  }

  hasSummary(threadId: string, updatedAt: number): boolean {
    const query = "SELECT 1 FROM stage1_outputs WHERE thread_id = ? AND source_updated_at >= ?";
    return this.run(MEMORIES, query, threadId, updatedAt);
  }

  setMode(threadId: string, mode: string): void {
    this.run(STATE, "UPDATE threads SET memory_mode = ? WHERE id = ?", mode, threadId);
  }

  /** Codex would otherwise write the memories again from its own summaries. */
  forgetSummaries(): void {
    this.run(MEMORIES, "DELETE FROM stage1_outputs");
  }

  /** Runs a statement in each matching file, and tells whether any gave a row. A read never waits for a lock. */
  private run(name: RegExp, statement: string, ...values: (string | number)[]): boolean {
    const readonly = statement.startsWith("SELECT");
    const paths = this.folders.flatMap((folder) =>
      listFolder(folder).flatMap((file) => (name.test(file) ? join(folder, file) : [])),
    );
    return paths.some((path) => {
      try {
        using database = new Database(path, { readonly, readwrite: !readonly });
        if (!readonly) database.run(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; PRAGMA secure_delete = ON`);
        return database.query(statement).get(...values) !== null;
      } catch (error) {
        throw new UserError(`Cannot use Codex's ${path}: ${messageOf(error)}.`);
      }
    });
  }
}
