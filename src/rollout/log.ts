// A thread is its log. Everything that happens is appended here, and the model's history and the person's transcript
// are folds over the same records, so a resumed thread cannot differ from a live one.
import { VERSION } from "../host/identity.ts";
import type { HistoryItem } from "../protocol/history.ts";
import { advance, type Conversation, conversationOf, providerRecord } from "./conversation.ts";
import { newRolloutPath, type RolloutFile } from "./files.ts";
import { lockThread } from "./lock.ts";
import { readThread, type StoredThread } from "./read.ts";
import { FORMAT_VERSION, isPaginated, type Meta, type RolloutRecord } from "./records.ts";
import { applyRecord, type LiveRecords } from "./turns.ts";
import { RolloutWriter } from "./writer.ts";

export type Origin = Pick<Meta, "cwd" | "originator" | "source" | "thread_source" | "model_provider" | "git">;
export type Parent = Omit<StoredThread, "nextOrdinal">;

export class ThreadLog implements LiveRecords {
  records: RolloutRecord[] = [];
  readonly rewinds: LiveRecords["rewinds"] = new Map();
  conversation: Conversation;

  /** `unwritten` waits for the first append, so that a thread in which nothing was said leaves no file. */
  private constructor(
    readonly meta: Meta,
    records: RolloutRecord[],
    readonly warnings: string[],
    private readonly writer: RolloutWriter | undefined,
    private unwritten: RolloutRecord[] = [],
  ) {
    for (const record of records) applyRecord(this, record);
    this.conversation = conversationOf(this.records);
  }

  /** A fork copies its parent's records, and so stays whole whatever becomes of the parent. */
  static create(codexHome: string, origin: Origin, ephemeral: boolean, parent?: Parent): ThreadLog {
    const now = new Date();
    const meta: Meta = {
      id: Bun.randomUUIDv7(),
      timestamp: now.toISOString(),
      ...origin,
      cli_version: VERSION,
      forked_from_id: parent?.meta.id,
      history_mode: parent?.meta.history_mode,
      format_version: FORMAT_VERSION,
    };
    const path = newRolloutPath(codexHome, meta.id, now);
    const firstOrdinal = isPaginated(meta) ? 0 : undefined;
    const writer = ephemeral ? undefined : new RolloutWriter(path, lockThread(codexHome, meta.id), firstOrdinal);
    const began = parent?.meta.model_provider;
    const records = [
      ...(began && began !== meta.model_provider ? [providerRecord(began)] : []),
      ...(parent?.records ?? []),
    ];
    return new ThreadLog(meta, records, parent?.warnings ?? [], writer, [
      { type: "session_meta", payload: meta },
      ...records,
    ]);
  }

  static open(codexHome: string, file: RolloutFile, ephemeral: boolean): ThreadLog {
    using onFailure = new DisposableStack();
    const lock = ephemeral ? undefined : onFailure.use(lockThread(codexHome, file.threadId));
    const { meta, records, warnings, nextOrdinal } = readThread(codexHome, file);
    const writer = lock && new RolloutWriter(file.path, lock, isPaginated(meta) ? nextOrdinal : undefined);
    onFailure.move();
    return new ThreadLog(meta, records, warnings, writer);
  }

  get path(): string | null {
    return this.writer?.path ?? null;
  }

  append(...records: RolloutRecord[]): void {
    this.writer?.append([...this.unwritten, ...records]);
    this.unwritten = [];
    for (const record of records) {
      if (applyRecord(this, record)) advance(this.conversation, record);
      else this.conversation = conversationOf(this.records);
    }
  }

  /** Adds to what the model sees. */
  remember(...items: HistoryItem[]): void {
    this.append(...items.map((item) => ({ type: "response_item", payload: { ...item } })));
  }

  sync(): void {
    this.writer?.sync();
  }

  close(): void {
    this.writer?.close();
  }
}
