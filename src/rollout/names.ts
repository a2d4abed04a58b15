// The names of threads, in $CODEX_HOME/session_index.jsonl. A thread's last entry wins.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Layer } from "../config/layer.ts";
import { UserError } from "../host/errors.ts";
import { decodeText, readTextIfPresent, writeAtomically } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { appendJsonLines, readJsonLines } from "../host/json-lines.ts";
import { lazy } from "../host/lazy.ts";
import { waitForLock } from "../host/lock.ts";
import { removeTemporaryFilesOf } from "../host/temporary-files.ts";
import { databaseFolders, indexName } from "./codex-index.ts";

const MAX_LENGTH = 200;
/** Past this many searches, parsing the whole index once is quicker. */
const MAX_SEARCHES = 100;
const NameEntry = v.object({ id: v.string(), thread_name: v.string() });
const NameLine = v.pipe(v.string(), v.parseJson(), NameEntry);

const indexPath = (codexHome: string): string => join(codexHome, "session_index.jsonl");
const lockIndex = (codexHome: string) => waitForLock(join(codexHome, "locks", "session_index.lock"), "exclusive");

export function threadNames(codexHome: string): Map<string, string> {
  return new Map(readJsonLines(indexPath(codexHome), NameEntry).map((entry) => [entry.id, entry.thread_name]));
}

/** For a few threads among thousands, it searches the index from its end, and parses only the line that it finds. */
export function nameFinder(codexHome: string): (id: string) => string | undefined {
  const index = existsSync(indexPath(codexHome)) ? readFileSync(indexPath(codexHome)) : Buffer.alloc(0);
  const allNames = lazy(() => threadNames(codexHome));
  let searches = 0;
  return (id) => {
    if (++searches > MAX_SEARCHES) return allNames().get(id);
    for (let at = index.lastIndexOf(id); at > 0; at = index.lastIndexOf(id, at - 1)) {
      const end = index.indexOf("\n", at);
      const line = decodeText(index.subarray(index.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end));
      const entry = v.safeParse(NameLine, line);
      if (entry.success && entry.output.id === id) return entry.output.thread_name;
    }
    return undefined;
  };
}

export function tidyName(given: string): string {
  const name = given.replace(/\s+/g, " ").trim();
  if (!name) throw new UserError("A thread's name cannot be empty.");
  if (name.length > MAX_LENGTH) throw new UserError(`A thread's name can have at most ${MAX_LENGTH} characters.`);
  return name;
}

/** A fork keeps its parent's title, with a mark, so that the parent's own name still leads to the parent. */
export function nameOfFork(parent: string | undefined): string | undefined {
  const mark = " (fork)";
  return parent && parent.slice(0, MAX_LENGTH - mark.length).toWellFormed() + mark;
}

/** Resolves to warnings about Codex's index, which has the name too. */
export async function storeName(host: Host, layers: Layer[], id: string, name: string): Promise<string[]> {
  using _ = await lockIndex(host.codexHome);
  appendJsonLines(indexPath(host.codexHome), [{ id, thread_name: name, updated_at: new Date().toISOString() }]);
  return await indexName(databaseFolders(host, layers), id, name);
}

export async function forgetName(codexHome: string, id: string): Promise<void> {
  using _ = await lockIndex(codexHome);
  removeTemporaryFilesOf(indexPath(codexHome));
  const lines = readTextIfPresent(indexPath(codexHome))?.split("\n") ?? [];
  const kept = lines.filter((line) => !line.includes(`"${id}"`));
  if (kept.length < lines.length) writeAtomically(indexPath(codexHome), kept.join("\n"));
}
