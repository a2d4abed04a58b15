// The names of threads, in $CODEX_HOME/session_index.jsonl. A thread's last entry wins.
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { readTextIfPresent, writeAtomically } from "../host/files.ts";
import { appendJsonLine, readJsonLines } from "../host/json-lines.ts";
import { waitForLock } from "../host/lock.ts";

const MAX_LENGTH = 200;
const Entry = v.object({ id: v.string(), thread_name: v.string() });

const indexPath = (codexHome: string): string => join(codexHome, "session_index.jsonl");
const lockIndex = (codexHome: string) => waitForLock(join(codexHome, "locks", "session_index.lock"), "exclusive");

export function threadNames(codexHome: string): Map<string, string> {
  return new Map(readJsonLines(indexPath(codexHome), Entry).map((entry) => [entry.id, entry.thread_name]));
}

/** A name is one line. */
export function tidyName(given: string): string {
  const name = given.replace(/\s+/g, " ").trim();
  if (!name) throw new UserError("A thread's name cannot be empty.");
  if (name.length > MAX_LENGTH) throw new UserError(`A thread's name can have at most ${MAX_LENGTH} characters.`);
  return name;
}

export async function storeName(codexHome: string, id: string, name: string): Promise<void> {
  using _ = await lockIndex(codexHome);
  appendJsonLine(indexPath(codexHome), { id, thread_name: name, updated_at: new Date().toISOString() });
}

export async function forgetName(codexHome: string, id: string): Promise<void> {
  using _ = await lockIndex(codexHome);
  const lines = readTextIfPresent(indexPath(codexHome))?.split("\n") ?? [];
  const kept = lines.filter((line) => !line.includes(`"${id}"`));
  if (kept.length < lines.length) writeAtomically(indexPath(codexHome), kept.join("\n"));
}
