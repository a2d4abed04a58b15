// Where rollouts lie.

import { statSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { codeOf, messageOf } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import { localTime } from "../host/local-time.ts";

export interface RolloutFile {
  path: string;
  threadId: string;
  /** The last id in the file's name. Codex starts a new file, or segment, when it reverts a thread. */
  segmentId: string;
  archived: boolean;
}

/** A name is rollout-TIME-THREAD.jsonl or rollout-TIME-THREAD_SEGMENT.jsonl, and each part has a fixed length. */
const PREFIX = "rollout-";
const SUFFIX = ".jsonl";
const IDS_AT = `${PREFIX}2000-01-01T00-00-00-`.length;
const ID_LENGTH = 36;

export function newRolloutPath(codexHome: string, threadId: string, now: Date): string {
  const time = localTime(now);
  const name = `rollout-${time.replaceAll(":", "-")}-${threadId}.jsonl`;
  return join(codexHome, "sessions", ...time.slice(0, 10).split("-"), name);
}

export function rolloutFileAt(path: string, archived: boolean, name = basename(path)): RolloutFile | undefined {
  const ids = name.startsWith(PREFIX) && name.endsWith(SUFFIX) ? name.slice(IDS_AT, -SUFFIX.length) : "";
  if (ids.length !== ID_LENGTH && ids.length !== 2 * ID_LENGTH + 1) return undefined;
  return { path, threadId: ids.slice(0, ID_LENGTH), segmentId: ids.slice(-ID_LENGTH), archived };
}

/** The callback for a place that cannot be read, such as a day's folder left by `sudo codex`. The other threads stay within reach. */
export type OnUnreadable = (problem: string) => void;

export function ifReadable<T>(path: string, read: () => T, onUnreadable?: OnUnreadable): T | undefined {
  try {
    return read();
  } catch (error) {
    onUnreadable?.(`Cannot look for threads in ${path} (${codeOf(error) ?? messageOf(error)}).`);
    return undefined;
  }
}

/** The files of each folder, the newest day first. A folder is read only when it is reached. */
function* foldersUnder(folder: string, archived: boolean, onUnreadable?: OnUnreadable): Generator<RolloutFile[]> {
  const names = ifReadable(folder, () => listFolder(folder), onUnreadable) ?? [];
  // With thousands of threads, `join` would take longer than reading the folders.
  yield names.flatMap((name) => rolloutFileAt(folder + sep + name, archived, name) ?? []);
  for (const name of names.reverse())
    if (Number.isInteger(Number(name))) yield* foldersUnder(folder + sep + name, archived, onUnreadable);
}

export function rolloutsByDay(
  codexHome: string,
  archived: boolean,
  onUnreadable?: OnUnreadable,
): Generator<RolloutFile[]> {
  return foldersUnder(join(codexHome, archived ? "archived_sessions" : "sessions"), archived, onUnreadable);
}

export function rolloutFiles(codexHome: string, onUnreadable?: OnUnreadable): RolloutFile[] {
  return [true, false].flatMap((archived) => [...rolloutsByDay(codexHome, archived, onUnreadable)].flat());
}

/** Each thread's current file, by thread id. Ids rise with time, so the current file has the greatest segment id. */
export function currentFiles(files: RolloutFile[]): Map<string, RolloutFile> {
  const age = (file: RolloutFile) => (file.segmentId === file.threadId ? "" : file.segmentId);
  const current = new Map<string, RolloutFile>();
  for (const file of files) {
    const rival = current.get(file.threadId);
    if (!rival || age(file) >= age(rival)) current.set(file.threadId, file);
  }
  return current;
}

export function latestFirst(files: Iterable<RolloutFile>): RolloutFile[] {
  const timed = [...files].map((file) => ({ file, at: statSync(file.path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  return timed.sort((a, b) => b.at - a.at || b.file.threadId.localeCompare(a.file.threadId)).map(({ file }) => file);
}
