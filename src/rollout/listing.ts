// Lists stored threads. There is no index to fall out of date: the folders give the order, and a page reads only the
// first lines of its own files.

import { statSync } from "node:fs";
import { setImmediate as pause } from "node:timers/promises";
import { lazy } from "../host/lazy.ts";
import { withoutIdeContext } from "../protocol/ide-context.ts";
import type { ThreadPage, ThreadQuery, ThreadSummary } from "../protocol/threads.ts";
import { currentFiles, type RolloutFile, rolloutsByDay } from "./files.ts";
import { type Meta, originOf } from "./meta.ts";
import { nameFinder } from "./names.ts";
import { originIn, recordsFromStart } from "./read.ts";
import { loadRecord, type RolloutRecord } from "./records.ts";
import { userInputOf } from "./transcript.ts";

const PAGE_SIZE = 25;
/** A search that finds little still answers after this many files, so that it never holds up a key. */
const READS_PER_PAGE = 200;
/** While a person types a search, each letter would otherwise go through every folder again. */
const SCAN_REUSE_MS = 5000;
/** A scan pauses after this many files, so that key presses are handled. */
const SCAN_SLICE = 500;
const PREVIEW_LENGTH = 300;

interface Head extends Omit<ThreadSummary, "id" | "name" | "path" | "createdAt" | "updatedAt" | "archived"> {
  /** A thread is listed if a person began it and said something. */
  isListed: boolean;
}

interface Row {
  file: RolloutFile;
  /** The time by which it is sorted, in whole milliseconds. */
  time: number;
}

interface Scan {
  order: string;
  at: number;
  rows(): Promise<Row[]>;
  nameOf(threadId: string): string | undefined;
}

const FILTERS = ["cwd", "modelProvider", "source"] as const;

const newestFirst = (a: Row, b: Row): number => b.time - a.time || (a.file.threadId < b.file.threadId ? 1 : -1);

/** Cursors sort as text in the order of their rows. */
const cursorAt = ({ file, time }: Row): string => `${String(time).padStart(15, "0")} ${file.threadId}`;

/** `rows` are newest first, and a `step` of -1 goes through them backwards. */
function* rowsFrom(rows: Row[], cursor: string | undefined, step: 1 | -1): Generator<Row> {
  const at = (index: number) => rows[step > 0 ? index : rows.length - 1 - index] as Row;
  const isPassed = (row: Row) => cursor !== undefined && (step > 0 ? cursorAt(row) > cursor : cursorAt(row) < cursor);
  let first = 0;
  for (let end = rows.length; first < end; ) {
    const middle = (first + end) >> 1;
    if (isPassed(at(middle))) first = middle + 1;
    else end = middle;
  }
  for (let index = first; index < rows.length; index++) yield at(index);
}

function previewIn(record: RolloutRecord): string | undefined {
  const input = userInputOf(record);
  const text =
    input &&
    withoutIdeContext(input)
      .map((part) => (part.type === "text" ? part.text : "[image]"))
      .join(" ");
  return text?.trim().slice(0, PREVIEW_LENGTH).replace(/\s+/g, " ").toWellFormed();
}

function readHead(codexHome: string, file: RolloutFile): Head {
  let meta: Meta | undefined;
  let cwd: string | undefined;
  let preview: string | undefined;
  for (const record of recordsFromStart(codexHome, file)) {
    meta ??= loadRecord(record, "session_meta")?.value;
    const origin = originIn(record);
    cwd ??= origin?.cwd;
    preview = previewIn(record);
    // A sub-agent may hear from no person, however long its rollout.
    if (preview !== undefined || origin?.isSubAgent) break;
  }
  return {
    ...(meta && originOf(meta)),
    forkedFromId: meta?.forked_from_id ?? undefined,
    preview: preview ?? "",
    cwd: cwd ?? "",
    branch: meta?.git?.branch ?? null,
    modelProvider: meta?.model_provider ?? "openai",
    source: typeof meta?.source === "string" ? meta.source : "unknown",
    isListed: preview !== undefined,
  };
}

const createdMs = ({ path }: RolloutFile): number =>
  Date.parse(path.replace(/.*rollout-(.{13})-(..)-(..)-.*/s, "$1:$2:$3"));
const updatedMs = ({ path }: RolloutFile): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function summaryOf(file: RolloutFile, { isListed: _, ...head }: Head, name: string | undefined): ThreadSummary {
  const createdAt = Math.floor(createdMs(file) / 1000);
  const updatedAt = Math.floor(updatedMs(file) / 1000);
  return {
    id: file.threadId,
    name: name ?? null,
    ...head,
    path: file.path,
    createdAt,
    updatedAt,
    archived: file.archived,
  };
}

export function summarise(codexHome: string, file: RolloutFile): ThreadSummary {
  return summaryOf(file, readHead(codexHome, file), nameFinder(codexHome)(file.threadId));
}

export class Listing {
  /** The heads are cached by path, since the start of a rollout never changes. */
  private readonly heads = new Map<string, Head>();
  /** The rows and names as they were found for an earlier page. Later pages reuse them. */
  private lastScan: Scan | undefined;

  constructor(private readonly codexHome: string) {}

  async page(query: ThreadQuery): Promise<ThreadPage> {
    const { limit = PAGE_SIZE, cwd, only, searchTerm = "" } = query;
    const { rows, nameOf } = await this.rowsFor(query);
    const isAllowed = (head: Head) =>
      FILTERS.every((field) => !only?.[field].length || only[field].includes(head[field]));
    const includedIds = query.includedIds && new Set(query.includedIds);
    const excludedIds = new Set(query.excludedIds);
    const words = searchTerm.toLowerCase().split(/\s+/);
    const data: ThreadSummary[] = [];
    let reads = 0;
    for (const row of rows) {
      const { file } = row;
      if (includedIds?.has(file.threadId) === false || excludedIds.has(file.threadId)) continue;
      if (data.length >= limit || reads >= READS_PER_PAGE) return { data, nextCursor: cursorAt(row) };
      if (!this.heads.has(file.path)) reads++;
      const head = this.headOf(file);
      if (!head?.isListed || (cwd !== undefined && head.cwd !== cwd) || !isAllowed(head)) continue;
      const name = nameOf(file.threadId);
      const text = [name, head.preview, head.branch, file.threadId].join(" ").toLowerCase();
      if (words.every((word) => text.includes(word))) data.push(summaryOf(file, head, name));
    }
    return { data, nextCursor: null };
  }

  /** The rows from the cursor on, in the order that is asked for. */
  private async rowsFor(query: ThreadQuery): Promise<{ rows: Iterable<Row>; nameOf: Scan["nameOf"] }> {
    const { cursor, archived = false, searchTerm, sortKey = "updated_at", oldestFirst } = query;
    const order = `${sortKey} ${archived}`;
    const isRecent = Date.now() - (this.lastScan?.at ?? 0) < SCAN_REUSE_MS;
    if (this.lastScan?.order !== order || !(cursor || (searchTerm && isRecent))) {
      const scan = async () =>
        sortKey === "created_at" ? [...this.byCreation(archived)].sort(newestFirst) : this.byChange(archived);
      this.lastScan = { order, at: Date.now(), rows: lazy(scan), nameOf: nameFinder(this.codexHome) };
    }
    const { rows, nameOf } = this.lastScan;
    if (sortKey === "created_at" && !cursor && !oldestFirst) return { rows: this.byCreation(archived), nameOf };
    return { rows: rowsFrom(await rows(), cursor, oldestFirst ? -1 : 1), nameOf };
  }

  /** The folders are days, so only the days that a page needs are read. A thread's current file is its newest. */
  private *byCreation(archived: boolean): Generator<Row> {
    const seen = new Set<string>();
    for (const day of rolloutsByDay(this.codexHome, archived)) {
      const files = [...currentFiles(day).values()].filter(({ threadId }) => !seen.has(threadId));
      for (const { threadId } of files) seen.add(threadId);
      yield* files.map((file) => ({ file, time: createdMs(file) || 0 })).sort(newestFirst);
    }
  }

  /** Codex may have added to any thread, however old, so each file's time is read. */
  private async byChange(archived: boolean): Promise<Row[]> {
    const rows: Row[] = [];
    for (const file of currentFiles([...rolloutsByDay(this.codexHome, archived)].flat()).values()) {
      if (rows.push({ file, time: Math.round(updatedMs(file)) }) % SCAN_SLICE === 0) await pause();
    }
    return rows.sort(newestFirst);
  }

  private headOf(file: RolloutFile): Head | undefined {
    try {
      const head = this.heads.get(file.path) ?? readHead(this.codexHome, file);
      if (head.isListed) this.heads.set(file.path, head);
      return head;
    } catch {
      // The file has gone since the scan, or cannot be read. Resuming the thread by its id says which.
      return undefined;
    }
  }
}
