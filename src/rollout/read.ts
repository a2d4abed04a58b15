// Reads a stored thread. A damaged line costs that line and a warning, never the thread.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { decodeText } from "../host/files.ts";
import { maybe } from "../host/lenient.ts";
import { DeferredRecord, type OpenRollout, RecordSource } from "./deferred-record.ts";
import { type RolloutFile, rolloutFiles } from "./files.ts";
import { FORMAT_VERSION, isSubAgentSource, type Meta } from "./meta.ts";
import { kindOf, loadRecord, parseRecord, type RolloutRecord } from "./records.ts";
import { isUserMessage } from "./turns.ts";

export interface StoredThread {
  meta: Meta;
  /** Every record but the meta lines, from the start of the chain of files. */
  records: RolloutRecord[];
  nextOrdinal: number;
  /** The list grows if a record that was left in the file turns out to be damaged. */
  warnings: string[];
}

const CHUNK_BYTES = 64 * 1024;
const LF = 0x0a;

/** A smaller file is parsed whole. In a larger one, damage inside a line is reported only once the line is needed. */
const DEFERRING_FROM_BYTES = 2 * 2 ** 20;

/** The file's lines and their offsets, read only as far as they are wanted. The next line overwrites the last. */
function* rawLinesOf(fd: number): Generator<[line: Buffer, offset: number]> {
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let offset = 0, filled = 0; ; ) {
    if (filled === buffer.length) buffer = Buffer.concat([buffer], 2 * filled);
    const count = readSync(fd, buffer, filled, buffer.length - filled, offset + filled);
    const chunk = buffer.subarray(0, filled + count);
    if (count === 0) return yield [chunk, offset];
    let start = 0;
    for (let end = chunk.indexOf(LF, filled); end >= 0; end = chunk.indexOf(LF, start)) {
      yield [chunk.subarray(start, end), offset + start];
      start = end + 1;
    }
    filled = chunk.copy(buffer, 0, start);
    offset += start;
  }
}

/** Each line is decoded by itself: a parsed string keeps alive the text that it was cut from. */
export function* linesOf(path: string): Generator<string> {
  using file = new DisposableStack();
  for (const [line] of rawLinesOf(file.adopt(openSync(path, "r"), closeSync))) yield decodeText(line);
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

const skipped = (path: string, lines: number[]): string =>
  `Skipped damaged ${lines.length > 1 ? "lines" : "line"} ${lines.slice(0, 10).join(", ")}${lines.length > 10 ? "…" : ""} of ${path}.`;

/** The file may be archived or unarchived while its records are held. */
function openerOf(codexHome: string, file: RolloutFile): OpenRollout {
  let { path } = file;
  return (owner) => {
    if (!existsSync(path)) path = rolloutFiles(codexHome).find((it) => it.segmentId === file.segmentId)?.path ?? path;
    return owner.adopt(openSync(path, "r"), closeSync);
  };
}

function readFile(
  { path, threadId }: RolloutFile,
  endOrdinal: number,
  warnings: string[],
  open: OpenRollout,
): Omit<StoredThread, "warnings"> {
  using file = new DisposableStack();
  const fd = open(file);
  const isLarge = fstatSync(fd).size >= DEFERRING_FROM_BYTES;
  const source = new RecordSource(open, (line) => {
    const warning = skipped(path, [line]);
    if (!warnings.includes(warning)) warnings.push(warning);
  });
  let meta: Meta | undefined;
  const records: RolloutRecord[] = [];
  const damaged: number[] = [];
  let nextOrdinal = 0;
  let number = 0;
  for (const [line, offset] of rawLinesOf(fd)) {
    number++;
    const deferred = isLarge ? DeferredRecord.of(line, number, offset, source) : undefined;
    // The user's messages number the rewind points, so one that is damaged must be skipped by every reader alike.
    const record = deferred && !isUserMessage(deferred) ? deferred : parseRecord(decodeText(line));
    if (!record) {
      if (decodeText(line).trim()) damaged.push(number);
      continue;
    }
    if ((record.ordinal ?? -1) >= endOrdinal) break;
    nextOrdinal = Math.max(nextOrdinal, (record.ordinal ?? -1) + 1);
    if (record.type !== "session_meta") records.push(deferred ?? record);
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
  if (damaged.length > 0) warnings.push(skipped(path, damaged));
  return { meta: { ...meta, id: threadId }, records, nextOrdinal };
}

/** `opened` gives any descriptor that is open on the file, which still reads it after it has been moved or deleted. */
export function readThread(codexHome: string, file: RolloutFile, opened?: () => number | undefined): StoredThread {
  const warnings: string[] = [];
  const openByName = openerOf(codexHome, file);
  const open: OpenRollout = (owner) => opened?.() ?? openByName(owner);
  const thread = { ...readFile(file, Number.POSITIVE_INFINITY, warnings, open), warnings };
  const seen = new Set([file.segmentId]);
  let files: RolloutFile[] | undefined;
  for (let base = thread.meta.history_base; base; ) {
    const { thread_id: id, end_ordinal_exclusive: end } = base;
    files ??= rolloutFiles(codexHome);
    const baseFile = seen.has(id) ? undefined : files.find(({ segmentId }) => segmentId === id);
    if (!baseFile) {
      warnings.push(`The start of this thread is missing: it lay in the rollout ${id}, which is gone.`);
      break;
    }
    seen.add(id);
    const earlier = readFile(baseFile, end, warnings, openerOf(codexHome, baseFile));
    thread.records = [...earlier.records, ...thread.records];
    base = earlier.meta.history_base;
  }
  return thread;
}
