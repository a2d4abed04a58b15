// A thread is its log. Everything that happens is appended here, and the model's history and the person's transcript
// are folds over the same records, so a resumed thread cannot differ from a live one. A turn needs only the first fold,
// so a stored thread lets go of its records, and reads them again when they are asked for.
import { VERSION } from "../host/identity.ts";
import { Secrets } from "../host/secrets.ts";
import type { TurnEvent } from "../protocol/events.ts";
import type { HistoryItem } from "../protocol/history.ts";
import { advance, type Conversation, conversationOf, providerRecord } from "./conversation.ts";
import { inMemory } from "./deferred-record.ts";
import { newRolloutPath, type RolloutFile } from "./files.ts";
import { lockThread } from "./lock.ts";
import { FORMAT_VERSION, isPaginated, type Meta } from "./meta.ts";
import { readThread, type StoredThread } from "./read.ts";
import { type RolloutRecord, storeRecord } from "./records.ts";
import { itemRecord } from "./transcript.ts";
import { applyRecord, isAddition, type LiveRecords, liveRecordsOf } from "./turns.ts";
import { RolloutWriter } from "./writer.ts";

export type Origin = Pick<
  Meta,
  "cwd" | "originator" | "source" | "thread_source" | "model_provider" | "git" | "memory_mode"
>;
export type Parent = Omit<StoredThread, "nextOrdinal">;

/** Where a thread that is not ephemeral is kept. */
interface Storage {
  writer: RolloutWriter;
  reread(): RolloutRecord[];
}

function storageIn(codexHome: string, file: RolloutFile, lock: Disposable, nextOrdinal?: number): Storage {
  const writer = new RolloutWriter(file.path, lock, nextOrdinal);
  return { writer, reread: () => readThread(codexHome, file, () => writer.descriptor).records };
}

export class ThreadLog {
  conversation: Conversation;
  /** Secrets are masked in all that is appended, so they reach neither the rollout nor the model. */
  readonly secrets: Secrets;
  private cachedRecords: LiveRecords | undefined;

  /** `unwritten` waits for the first append, so that a thread in which nothing was said leaves no file. */
  private constructor(
    readonly meta: Meta,
    records: RolloutRecord[],
    readonly warnings: string[],
    private readonly storage: Storage | undefined,
    private unwritten: RolloutRecord[] = [],
  ) {
    this.secrets = new Secrets(meta.cwd);
    // Nothing keeps the file of an ephemeral thread's records from being moved or deleted.
    this.cachedRecords = liveRecordsOf(storage ? records : records.flatMap(inMemory));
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
      memory_mode: origin.memory_mode ?? parent?.meta.memory_mode,
      history_mode: parent?.meta.history_mode,
      format_version: FORMAT_VERSION,
    };
    const file = {
      path: newRolloutPath(codexHome, meta.id, now),
      threadId: meta.id,
      segmentId: meta.id,
      archived: false,
    };
    const firstOrdinal = isPaginated(meta) ? 0 : undefined;
    const storage = ephemeral ? undefined : storageIn(codexHome, file, lockThread(codexHome, meta.id), firstOrdinal);
    const parentProvider = parent?.meta.model_provider;
    const records = [
      ...(parentProvider && parentProvider !== meta.model_provider ? [providerRecord(parentProvider)] : []),
      ...(parent?.records ?? []),
    ];
    const unwritten = [storeRecord("session_meta", meta), ...records];
    const log = new ThreadLog(meta, records, parent?.warnings ?? [], storage, unwritten);
    if (parent) {
      // Some of the records are still in the parent's file, so a fork is stored at once and reads its own from then on.
      log.append();
      log.release();
    }
    return log;
  }

  static open(codexHome: string, file: RolloutFile, ephemeral: boolean): ThreadLog {
    using onFailure = new DisposableStack();
    const lock = ephemeral ? undefined : onFailure.use(lockThread(codexHome, file.threadId));
    const { meta, records, warnings, nextOrdinal } = readThread(codexHome, file);
    const storage = lock && storageIn(codexHome, file, lock, isPaginated(meta) ? nextOrdinal : undefined);
    onFailure.move();
    return new ThreadLog(meta, records, warnings, storage);
  }

  get path(): string | null {
    return this.storage?.writer.path ?? null;
  }

  /** After `release`, this getter reads the whole rollout again. */
  get live(): LiveRecords {
    this.cachedRecords ??= liveRecordsOf(this.storage?.reread() ?? []);
    return this.cachedRecords;
  }

  get records(): RolloutRecord[] {
    return this.live.records;
  }

  append(...given: RolloutRecord[]): void {
    const records = this.secrets.maskAll(given);
    const live = records.every(isAddition) ? this.cachedRecords : this.live;
    this.storage?.writer.append([...this.unwritten, ...records]);
    this.unwritten = [];
    for (const record of records) {
      if (live) applyRecord(live, record);
      if (isAddition(record)) advance(this.conversation, record);
      else this.conversation = conversationOf(this.records);
    }
  }

  /** Adds to what the model sees. */
  remember(...items: HistoryItem[]): void {
    this.append(...items.map((item) => storeRecord("response_item", item)));
  }

  /** Stores what belongs in the transcript. A turn's start and end have records of their own, in turns.ts. */
  recordEvent(turnId: string, event: TurnEvent): void {
    if (event.type === "item/completed") this.append(itemRecord(this.meta, turnId, event.item, event));
    if (event.type === "turn/plan/updated")
      this.append(storeRecord("plan_update", { turn_id: turnId, explanation: event.explanation, plan: event.plan }));
  }

  sync(): void {
    this.storage?.writer.sync();
  }

  /** Frees the records, if the rollout holds them all. */
  release(): void {
    if (this.storage && this.unwritten.length === 0) this.cachedRecords = undefined;
  }

  close(): void {
    this.storage?.writer.close();
  }
}
