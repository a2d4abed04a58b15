// Lists stored threads. There is no index to fall out of date: the folders give the order, and a page reads only the
// first lines of its own files.
import { statSync } from "node:fs";
import { setImmediate as pause } from "node:timers/promises";
import type { ThreadPage, ThreadQuery, ThreadSummary } from "../protocol/threads.ts";
import { currentFiles, type RolloutFile, rolloutsByDay } from "./files.ts";
import { nameFinder } from "./names.ts";
import { recordsFromStart } from "./read.ts";
import { isSubAgentSource, type Meta, metaIn, type RolloutRecord } from "./records.ts";
import { itemOf } from "./transcript.ts";

const PAGE_SIZE = 25;
/** A search that finds little still answers after this many files, so that it never holds up a key. */
const READS_PER_PAGE = 200;
/** While a person types a search, each letter would otherwise go through every folder again. */
const SEARCH_REUSES_MS = 5000;
/** Between so many files, a scan lets keys through. */
const SCAN_SLICE = 500;
const PREVIEW_LENGTH = 300;

interface Head extends Pick<ThreadSummary, "preview" | "cwd" | "branch" | "modelProvider" | "source"> {
  /** A person began it, and said something. */
  isListed: boolean;
}

interface Row {
  file: RolloutFile;
  /** In whole milliseconds. */
  time: number;
}

const newestFirst = (a: Row, b: Row): number => b.time - a.time || (a.file.threadId < b.file.threadId ? 1 : -1);

/** As text, these sort as their rows do. */
const cursorAt = ({ file, time }: Row): string => `${String(time).padStart(15, "0")} ${file.threadId}`;

function previewIn(record: RolloutRecord): string | undefined {
  const item = itemOf(record, "");
  if (item?.type !== "userMessage") return undefined;
  const text = item.content.map((part) => (part.type === "text" ? part.text : "[image]")).join(" ");
  return text.trim().slice(0, PREVIEW_LENGTH).replace(/\s+/g, " ").toWellFormed();
}

function readHead(codexHome: string, file: RolloutFile): Head {
  let meta: Meta | undefined;
  let cwd: unknown;
  let preview: string | undefined;
  for (const record of recordsFromStart(codexHome, file)) {
    meta ??= metaIn(record);
    if (record.type === "session_meta" || record.type === "turn_context") cwd ??= record.payload.cwd;
    preview = previewIn(record);
    // A sub-agent may hear from no person, however long its rollout.
    if (preview !== undefined || (record.type === "session_meta" && isSubAgentSource(meta?.source))) break;
  }
  return {
    preview: preview ?? "",
    cwd: typeof cwd === "string" ? cwd : "",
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
  /** By path. The start of a rollout never changes. */
  private readonly heads = new Map<string, Head>();
  /** The order by last change that the last first page found, for the pages after it. */
  private found: { archived: boolean; at: number; rows: Promise<Row[]> } | undefined;

  constructor(private readonly codexHome: string) {}

  async page({
    cursor,
    limit = PAGE_SIZE,
    cwd,
    archived = false,
    searchTerm = "",
    sortKey,
  }: ThreadQuery): Promise<ThreadPage> {
    const reuses = cursor || (searchTerm && Date.now() - (this.found?.at ?? 0) < SEARCH_REUSES_MS);
    const rows = sortKey === "created_at" ? this.byCreation(archived) : await this.byChange(archived, Boolean(reuses));
    const nameOf = nameFinder(this.codexHome);
    const words = searchTerm.toLowerCase().split(/\s+/);
    const data: ThreadSummary[] = [];
    let reads = 0;
    for (const row of rows) {
      const { file } = row;
      const key = cursorAt(row);
      if (cursor && key > cursor) continue;
      if (data.length >= limit || reads >= READS_PER_PAGE) return { data, nextCursor: key };
      if (!this.heads.has(file.path)) reads++;
      const head = this.headOf(file);
      if (!head?.isListed || (cwd !== undefined && head.cwd !== cwd)) continue;
      const name = nameOf(file.threadId);
      const text = [name, head.preview, head.branch, file.threadId].join(" ").toLowerCase();
      if (words.every((word) => text.includes(word))) data.push(summaryOf(file, head, name));
    }
    return { data, nextCursor: null };
  }

  /** The folders are days, so this reads no further back than it is asked. A thread's current file is its newest. */
  private *byCreation(archived: boolean): Generator<Row> {
    const seen = new Set<string>();
    for (const day of rolloutsByDay(this.codexHome, archived)) {
      const files = [...currentFiles(day).values()].filter(({ threadId }) => !seen.has(threadId));
      for (const { threadId } of files) seen.add(threadId);
      yield* files.map((file) => ({ file, time: createdMs(file) || 0 })).sort(newestFirst);
    }
  }

  private byChange(archived: boolean, reuses: boolean): Promise<Row[]> {
    if (!reuses || this.found?.archived !== archived)
      this.found = { archived, at: Date.now(), rows: this.scan(archived) };
    return this.found.rows;
  }

  /** Codex may have added to any thread, however old, so each file is asked. */
  private async scan(archived: boolean): Promise<Row[]> {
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
      // It has gone since the scan, or cannot be read. Resuming it by its id says which.
      return undefined;
    }
  }
}
