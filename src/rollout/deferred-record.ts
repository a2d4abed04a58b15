// A record that stays in its file until something asks for its payload. Most of a long thread lies before its last
// compaction, and a turn needs none of that.
import { closeSync, openSync, readSync } from "node:fs";
import { decodeText } from "../host/files.ts";
import { parseRecord, type RolloutRecord } from "./records.ts";

const EDGE_BYTES = 200;
const CLOSING_BRACE = 0x7d;
/** Codex puts the ordinal at the start of a line, and codEx at the end. */
const HEAD =
  /^\{"timestamp": ?"([^"]*)", ?(?:"ordinal": ?(\d+), ?)?"type": ?"(\w+)", ?"payload": ?\{(?:"type": ?"(\w+)"|"message": ?("")?)?/;
const TAIL = /\}, ?"ordinal": ?(\d+)\}$/;
/** What decides where turns begin, and which records count, is always read. */
const ALWAYS_READ = ['"UserMessage"', '"for_codex"', '"session_meta"'];

/** `opened` is a descriptor of the file, if one outlasts the records. */
export interface RecordSource {
  path: string;
  opened?: number;
}

export class DeferredRecord implements RolloutRecord {
  private constructor(
    private readonly source: RecordSource,
    private readonly offset: number,
    private readonly length: number,
    readonly timestamp: string,
    readonly ordinal: number | undefined,
    readonly type: string,
    readonly outline: { type?: string; message?: string },
  ) {}

  /** Whether the line is a whole compaction that counts. The history that is restated for Codex does not. */
  static isCompaction(line: Buffer): boolean {
    const isNamed = HEAD.exec(line.toString("latin1", 0, EDGE_BYTES))?.[3] === "compacted";
    return isNamed && line.at(-1) === CLOSING_BRACE && !line.includes('"for_codex"');
  }

  /** Returns undefined if the line must be parsed to be understood. */
  static of(line: Buffer, offset: number, source: RecordSource): DeferredRecord | undefined {
    const [, timestamp = "", first, type, kind, emptyMessage] = HEAD.exec(line.toString("latin1", 0, EDGE_BYTES)) ?? [];
    if (!type || (type === "event_msg" && !kind) || line.at(-1) !== CLOSING_BRACE) return undefined;
    if (ALWAYS_READ.some((text) => line.includes(text))) return undefined;
    const ordinal = first ?? TAIL.exec(line.toString("latin1", Math.max(0, line.length - EDGE_BYTES)))?.[1];
    const outline = { type: kind, message: emptyMessage && "" };
    return new DeferredRecord(
      source,
      offset,
      line.length,
      timestamp,
      ordinal ? Number(ordinal) : undefined,
      type,
      outline,
    );
  }

  /** It is read anew each time. That of a damaged line is empty, which no codec accepts. */
  get payload(): object {
    return this.read()?.payload ?? {};
  }

  read(): RolloutRecord | undefined {
    using file = new DisposableStack();
    const fd = this.source.opened ?? file.adopt(openSync(this.source.path, "r"), closeSync);
    const bytes = Buffer.allocUnsafe(this.length);
    return parseRecord(decodeText(bytes.subarray(0, readSync(fd, bytes, { position: this.offset }))));
  }
}

/** The record as plain data that needs no file, or nothing if it turns out to be damaged. */
export function inMemory(record: RolloutRecord): RolloutRecord[] {
  const whole = record instanceof DeferredRecord ? record.read() : record;
  return whole ? [whole] : [];
}
