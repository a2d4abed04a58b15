// Removes a deleted thread from the SQLite files in which Codex keeps copies of it. A file that is locked, or whose
// shape is not known, is left as it is.
import { Database } from "bun:sqlite";
import { join } from "node:path";
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import { LOCK_WAIT_MS } from "./codex-index.ts";

type Key = [table: string, column: string];

/**
 * The columns that hold a thread's id, by the file's name without its number. The first must exist, or the shape is
 * unknown. Any other table with a `thread_id` column is cleared too.
 */
const KEYS = new Map<string, [Key, ...Key[]]>([
  [
    "state",
    [
      ["threads", "id"],
      ["thread_spawn_edges", "parent_thread_id"],
      ["thread_spawn_edges", "child_thread_id"],
      ["session_model_ids", "session_id"],
    ],
  ],
  ["thread_history", [["thread_items", "thread_id"]]],
  ["turn_metadata", [["turns", "rollout"]]],
  ["goals", [["thread_goals", "thread_id"]]],
  ["queue", [["queued_items", "thread_id"]]],
  [
    "memories",
    [
      ["stage1_outputs", "thread_id"],
      ["jobs", "job_key"],
    ],
  ],
  ["logs", [["logs", "thread_id"]]],
]);
const ALL_COLUMNS = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'";

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

function deleteRows(database: Database, keys: [Key, ...Key[]], ids: string[]): boolean {
  const columns = database.query(ALL_COLUMNS).values() as Key[];
  const exists = (key: Key) => columns.some((column) => Bun.deepEquals(column, key));
  if (!exists(keys[0])) throw new UserError("its tables are not those that codEx knows");
  const matching = [...keys.filter(exists), ...columns.filter(([, column]) => column === "thread_id")].map(
    ([table, column]) => `FROM ${quoted(table)} WHERE ${quoted(column)} IN (SELECT value FROM json_each(?))`,
  );
  const list = JSON.stringify(ids);
  // Reading needs no lock, so a file that Codex is writing to matters only if it holds the thread.
  if (!matching.some((rows) => database.query(`SELECT 1 ${rows}`).get(list))) return false;
  database.transaction(() => matching.map((rows) => database.run(`DELETE ${rows}`, [list]))).immediate();
  return true;
}

/** Free pages and the write-ahead log still hold deleted rows, and the earlier versions of those rows. */
function dropOldPages(database: Database): void {
  database.run("VACUUM");
  const [[isBusy] = []] = database.query("PRAGMA wal_checkpoint(TRUNCATE)").values();
  if (isBusy) throw new UserError("another program is reading it");
}

export interface Erasure {
  /** Whether some file held rows of the thread, or was locked against removing them. */
  wasFound: boolean;
  warnings: string[];
}

/** `folder` holds Codex's databases. `ids` name threads and the segments of their rollouts. */
export function eraseFromDatabases(folder: string, ids: string[]): Erasure {
  const erasure: Erasure = { wasFound: false, warnings: [] };
  for (const name of listFolder(folder).filter((each) => each.endsWith(".sqlite"))) {
    const path = join(folder, name);
    let place = path;
    try {
      const keys = KEYS.get(name.replace(/_\d+\.sqlite$/, ""));
      if (!keys) throw new UserError("codEx does not know this database");
      using database = new Database(path, { readwrite: true });
      database.run(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON`);
      if (!deleteRows(database, keys, ids)) continue;
      erasure.wasFound = true;
      place = `the unused pages of ${path}`;
      dropOldPages(database);
    } catch (error) {
      const canRetry = place === path && codeOf(error)?.startsWith("SQLITE_BUSY");
      if (canRetry) erasure.wasFound = true;
      const advice = canRetry ? ` Close Codex, then run \`codex delete --force ID\` for ${ids.join(", ")}.` : "";
      erasure.warnings.push(`The thread's text may remain in ${place}: ${messageOf(error)}.${advice}`);
    }
  }
  return erasure;
}
