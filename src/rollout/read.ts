// Reads a stored thread. A damaged line costs that line and a warning, never the thread.
import { closeSync, openSync, readSync } from "node:fs";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { maybe } from "../host/lenient.ts";
import { type RolloutFile, rolloutFiles } from "./files.ts";
import { FORMAT_VERSION, isSubAgentSource, type Meta } from "./meta.ts";
import { kindOf, loadRecord, type RolloutRecord } from "./records.ts";

export interface StoredThread {
  meta: Meta;
  /** Every record but the meta lines, from the start of the chain of files. */
  records: RolloutRecord[];
  nextOrdinal: number;
  warnings: string[];
}

const CHUNK_BYTES = 64 * 1024;
const LF = 0x0a;

/**
 * The file's lines, read only as far as they are wanted. Each is decoded by itself: a parsed string keeps alive the
 * text that it was cut from, and one wide character doubles the size of that text.
 */
export function* linesOf(path: string, opened?: number): Generator<string> {
  using file = new DisposableStack();
  const fd = opened ?? file.adopt(openSync(path, "r"), closeSync);
  const decoder = new TextDecoder();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const partialLine: Buffer[] = [];
  for (let position = 0; ; ) {
    const chunk = buffer.subarray(0, readSync(fd, buffer, { position }));
    if (chunk.length === 0) break;
    position += chunk.length;
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      const line = chunk.subarray(start, end);
      yield decoder.decode(partialLine.length > 0 ? Buffer.concat([...partialLine.splice(0), line]) : line);
      start = end + 1;
    }
    partialLine.push(Buffer.from(chunk.subarray(start)));
  }
  yield decoder.decode(Buffer.concat(partialLine));
}

function parseRecord(line: string): RolloutRecord | undefined {
  try {
    const record: Partial<RolloutRecord> = JSON.parse(line);
    const isWhole = typeof record.type === "string" && typeof record.payload === "object" && record.payload !== null;
    return isWhole ? (record as RolloutRecord) : undefined;
  } catch {
    return undefined;
  }
}

/** The file's whole records, read only as far as they are wanted. */
export function* recordsOf(path: string): Generator<RolloutRecord> {
  for (const line of linesOf(path)) {
    const record = parseRecord(line);
    if (record) yield record;
  }
}

/** The records of a whole thread, read as far as they are wanted. A meta line that names an earlier file is followed by that file's part. */
export function* recordsFromStart(
  codexHome: string,
  file: RolloutFile,
  endOrdinal: number = Number.POSITIVE_INFINITY,
  later: string[] = [],
): Generator<RolloutRecord> {
  const seen = [...later, file.segmentId];
  for (const record of recordsOf(file.path)) {
    if ((record.ordinal ?? -1) >= endOrdinal) return;
    yield record;
    const base = loadRecord(record, "session_meta")?.value?.history_base;
    if (!base || seen.includes(base.thread_id)) continue;
    const earlier = rolloutFiles(codexHome).find(({ segmentId }) => segmentId === base.thread_id);
    if (earlier) yield* recordsFromStart(codexHome, earlier, base.end_ordinal_exclusive, seen);
  }
}

const Origin = v.object({ cwd: maybe(v.string()), source: v.optional(v.unknown()) });

export interface ThreadOrigin {
  cwd?: string;
  isSubAgent: boolean;
}

/** A meta line tells where a thread began even if its other fields are damaged, and so does a turn's context. */
export function originIn(record: RolloutRecord): ThreadOrigin | undefined {
  if (kindOf(record) !== "session_meta" && kindOf(record) !== "turn_context") return undefined;
  const { cwd, source } = v.parse(Origin, record.payload);
  return { cwd, isSubAgent: isSubAgentSource(source) };
}

export function readOrigin(file: RolloutFile): ThreadOrigin {
  return recordsOf(file.path).map(originIn).find(Boolean) ?? { isSubAgent: false };
}

function readFile({ path, threadId }: RolloutFile, endOrdinal: number, opened?: number): StoredThread {
  let meta: Meta | undefined;
  const records: RolloutRecord[] = [];
  const damaged: number[] = [];
  let nextOrdinal = 0;
  let number = 0;
  for (const line of linesOf(path, opened)) {
    number++;
    const record = parseRecord(line);
    if (!record) {
      if (line.trim()) damaged.push(number);
      continue;
    }
    if ((record.ordinal ?? -1) >= endOrdinal) break;
    nextOrdinal = Math.max(nextOrdinal, (record.ordinal ?? -1) + 1);
    if (record.type !== "session_meta") records.push(record);
    else {
      meta ??= loadRecord(record, "session_meta")?.value;
      if (!meta) damaged.push(number);
    }
  }
  if ((meta?.format_version ?? 0) > FORMAT_VERSION) {
    throw new UserError(`${path} was written by a newer codEx. Update codEx to open it.`);
  }
  if (!meta && records.length === 0) throw new UserError(`${path} holds nothing that can be read as a thread.`);
  meta ??= { id: threadId, timestamp: "", cwd: "", history_mode: nextOrdinal > 0 ? "paginated" : undefined };
  const where = `${damaged.length > 1 ? "lines" : "line"} ${damaged.slice(0, 10).join(", ")}${damaged.length > 10 ? "…" : ""}`;
  const warnings = damaged.length > 0 ? [`Skipped damaged ${where} of ${path}.`] : [];
  return { meta: { ...meta, id: threadId }, records, nextOrdinal, warnings };
}

/** `opened` is a descriptor of the file, which still reads it after it has been moved or deleted. */
export function readThread(codexHome: string, file: RolloutFile, opened?: number): StoredThread {
  const thread = readFile(file, Number.POSITIVE_INFINITY, opened);
  const seen = new Set([file.segmentId]);
  let files: RolloutFile[] | undefined;
  for (let base = thread.meta.history_base; base; ) {
    const { thread_id: id, end_ordinal_exclusive: end } = base;
    files ??= rolloutFiles(codexHome);
    const baseFile = seen.has(id) ? undefined : files.find(({ segmentId }) => segmentId === id);
    if (!baseFile) {
      thread.warnings.push(`The start of this thread is missing: it lay in the rollout ${id}, which is gone.`);
      break;
    }
    seen.add(id);
    const earlier = readFile(baseFile, end);
    thread.records = [...earlier.records, ...thread.records];
    thread.warnings.push(...earlier.warnings);
    base = earlier.meta.history_base;
  }
  return thread;
}
