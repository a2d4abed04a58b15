// A record that stays in its file until something asks for its payload. A turn needs only what follows a thread's last
// compaction, and a page of the transcript only its own items.
import { readSync } from "node:fs";
import { decodeText } from "../host/files.ts";
import { type Outline, parseRecord, type RolloutRecord } from "./records.ts";

const HEAD_BYTES = 320;
const TAIL_BYTES = 40;
const WINDOW_BYTES = 64 * 1024;
const CLOSING_BRACE = 0x7d;
/** Codex puts the ordinal at the start of a line, and codEx at the end. */
const HEAD =
  /^\{"timestamp": ?"([^"]*)", ?(?:"ordinal": ?(\d+), ?)?"type": ?"(\w+)", ?"payload": ?\{(?:"message": ?("")|"type": ?"(\w+)"(?:,"thread_id":"[\w-]*","turn_id":"([\w-]*)","item":\{"type":"(\w+)")?)?/;
const TAIL = /\}, ?"ordinal": ?(\d+)\}$/;

/** Returns a descriptor of a rollout, which lasts at least as long as `owner`. */
export type OpenRollout = (owner: DisposableStack) => number;

/** Reads lines of a rollout again. Neighbours are mostly wanted together, so it reads ahead. */
export class RecordSource {
  private window = Buffer.alloc(0);
  private start = 0;

  constructor(
    private readonly open: OpenRollout,
    readonly onDamage: (lineNumber: number) => void,
  ) {}

  bytesAt(offset: number, length: number): Buffer {
    if (offset < this.start || offset + length > this.start + this.window.length) {
      using file = new DisposableStack();
      const fd = this.open(file);
      const bytes = Buffer.allocUnsafeSlow(Math.max(length, WINDOW_BYTES));
      this.window = bytes.subarray(0, readSync(fd, bytes, { position: offset }));
      this.start = offset;
    }
    return this.window.subarray(offset - this.start, offset - this.start + length);
  }
}

export class DeferredRecord implements RolloutRecord {
  private constructor(
    private readonly source: RecordSource,
    private readonly lineNumber: number,
    private readonly offset: number,
    private readonly length: number,
    readonly timestamp: string,
    readonly ordinal: number | undefined,
    readonly type: string,
    readonly outline: Outline,
  ) {}

  /** Returns undefined if the line is short, or if its two ends do not tell all that an `Outline` does. */
  static of(line: Buffer, lineNumber: number, offset: number, source: RecordSource): DeferredRecord | undefined {
    if (line.length <= HEAD_BYTES || line.at(-1) !== CLOSING_BRACE) return undefined;
    const head = HEAD.exec(line.toString("latin1", 0, HEAD_BYTES));
    const [, timestamp = "", first, type, emptyMessage, kind, turn_id, itemType] = head ?? [];
    if (!type || type === "session_meta" || (type === "compacted" && line.includes('"for_codex"'))) return undefined;
    if (type === "event_msg" && (!kind || kind === "plan_update" || (kind === "item_completed" && !itemType)))
      return undefined;
    const ordinal = first ?? TAIL.exec(line.toString("latin1", line.length - TAIL_BYTES))?.[1];
    const outline = { type: kind, message: emptyMessage && "", turn_id, item: itemType && { type: itemType } };
    const place = [source, lineNumber, offset, line.length] as const;
    return new DeferredRecord(...place, timestamp, ordinal ? Number(ordinal) : undefined, type, outline);
  }

  /** The line as it is stored. */
  get bytes(): Buffer {
    return this.source.bytesAt(this.offset, this.length);
  }

  /** It is read anew each time. That of a damaged line is empty, which no codec accepts. */
  get payload(): object {
    return this.read()?.payload ?? {};
  }

  read(): RolloutRecord | undefined {
    const record = parseRecord(decodeText(this.bytes));
    if (!record) this.source.onDamage(this.lineNumber);
    return record;
  }
}

/** The record as plain data that needs no file, or nothing if it turns out to be damaged. */
export function inMemory(record: RolloutRecord): RolloutRecord[] {
  const whole = record instanceof DeferredRecord ? record.read() : record;
  return whole ? [whole] : [];
}
