// Lists stored threads. There is no index to fall out of date: the folders give the order, and a page reads only the
// first lines of its own files.
import { statSync } from "node:fs";
import { setImmediate as pause } from "node:timers/promises";
import * as v from "valibot";
import type { ThreadPage, ThreadQuery, ThreadSummary } from "../protocol/threads.ts";
import { currentFiles, type RolloutFile, rolloutFiles } from "./files.ts";
import { threadNames } from "./names.ts";
import { readThread, recordsOf } from "./read.ts";
import { MetaSchema, type RolloutRecord } from "./records.ts";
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

/** As text, these sort as their rows do. */
const cursorAt = ({ file, time }: Row): string => `${String(time).padStart(15, "0")} ${file.threadId}`;

function previewIn(record: RolloutRecord): string | undefined {
  const item = itemOf(record, "");
  if (item?.type !== "userMessage") return undefined;
  const text = item.content.map((part) => (part.type === "text" ? part.text : "[image]")).join(" ");
  return text.trim().slice(0, PREVIEW_LENGTH).replace(/\s+/g, " ").toWellFormed();
}

function readHead(codexHome: string, file: RolloutFile): Head {
  let meta: v.InferOutput<typeof MetaSchema> | undefined;
  let cwd: unknown;
  let preview: string | undefined;
  for (const record of recordsOf(file.path)) {
    if (record.type === "session_meta" && v.is(MetaSchema, record.payload)) meta ??= record.payload;
    if (record.type === "session_meta" || record.type === "turn_context") cwd ??= record.payload.cwd;
    preview = previewIn(record);
    if (preview !== undefined || meta?.history_base) break;
  }
  if (meta?.history_base) preview = readThread(codexHome, file).records.values().map(previewIn).find(Boolean);
  const isListed = preview !== undefined && !v.is(v.object({ subagent: v.unknown() }), meta?.source);
  return {
    preview: preview ?? "",
    cwd: typeof cwd === "string" ? cwd : "",
    branch: meta?.git?.branch ?? null,
    modelProvider: meta?.model_provider ?? "openai",
    source: typeof meta?.source === "string" ? meta.source : "unknown",
    isListed,
  };
}

const createdMs = ({ path }: RolloutFile): number =>
  Date.parse(path.replace(/.*rollout-(.{13})-(..)-(..)-.*/s, "$1:$2:$3"));
const updatedMs = ({ path }: RolloutFile): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function summaryOf(file: RolloutFile, { isListed: _, ...head }: Head, name: string | undefined): ThreadSummary {
  const [createdAt, updatedAt] = [Math.floor(createdMs(file) / 1000), Math.floor(updatedMs(file) / 1000)];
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
  return summaryOf(file, readHead(codexHome, file), threadNames(codexHome).get(file.threadId));
}

export class Listing {
  /** By path. The start of a rollout never changes. */
  private readonly heads = new Map<string, Head>();
  /** What the last first page found, for the pages after it. */
  private found: { view: string; at: number; names: Map<string, string>; rows: Promise<Row[]> } | undefined;

  constructor(private readonly codexHome: string) {}

  async page({
    cursor,
    limit = PAGE_SIZE,
    cwd,
    archived = false,
    searchTerm = "",
    sortKey,
  }: ThreadQuery): Promise<ThreadPage> {
    const view = `${archived} ${sortKey}`;
    const reuses = cursor || (searchTerm && Date.now() - (this.found?.at ?? 0) < SEARCH_REUSES_MS);
    if (!reuses || this.found?.view !== view) {
      const rows = this.scan(archived, sortKey === "created_at" ? createdMs : updatedMs);
      this.found = { view, at: Date.now(), rows, names: threadNames(this.codexHome) };
    }
    const { rows, names } = this.found;
    const words = searchTerm.toLowerCase().split(/\s+/);
    const data: ThreadSummary[] = [];
    let reads = 0;
    for (const row of await rows) {
      const [{ file }, key] = [row, cursorAt(row)];
      if (cursor && key > cursor) continue;
      if (data.length >= limit || reads >= READS_PER_PAGE) return { data, nextCursor: key };
      if (!this.heads.has(file.path)) reads++;
      const head = this.headOf(file);
      if (!head?.isListed || (cwd !== undefined && head.cwd !== cwd)) continue;
      const name = names.get(file.threadId);
      const text = [name, head.preview, head.branch, file.threadId].join(" ").toLowerCase();
      if (words.every((word) => text.includes(word))) data.push(summaryOf(file, head, name));
    }
    return { data, nextCursor: null };
  }

  private async scan(archived: boolean, timeOf: (file: RolloutFile) => number): Promise<Row[]> {
    const files = [...currentFiles(rolloutFiles(this.codexHome)).values()].filter((file) => file.archived === archived);
    const rows: Row[] = [];
    for (const file of files) {
      if (rows.length % SCAN_SLICE === 0) await pause();
      rows.push({ file, time: Math.round(timeOf(file)) || 0 });
    }
    return rows.sort((a, b) => b.time - a.time || (a.file.threadId < b.file.threadId ? 1 : -1));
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
