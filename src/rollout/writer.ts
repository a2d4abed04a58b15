// Appends to a rollout. Each record reaches the operating system before `append` returns, so a crash of codEx loses
// at most the line that it was writing, and that torn line never runs into the next.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../host/errors.ts";
import { endsMidLine, makePrivateFolder, PRIVATE_FILE } from "../host/files.ts";
import { DeferredRecord, inMemory } from "./deferred-record.ts";
import type { RolloutRecord } from "./records.ts";

/** A fork appends a whole thread at once, so it is written in batches to avoid a second copy in memory. */
const BATCH_BYTES = 256 * 1024;
const NEWLINE = Buffer.from("\n");

/** A fork copies most lines as they are. Returns undefined for a record that must be parsed, and is damaged. */
function lineOf(record: RolloutRecord, ordinal: number | undefined, now: string): Buffer | undefined {
  if (record instanceof DeferredRecord && record.ordinal === ordinal) return record.bytes;
  const [whole] = inMemory(record);
  return whole && Buffer.from(JSON.stringify({ timestamp: now, ...whole, ordinal }));
}

export class RolloutWriter {
  private fd: number | undefined;

  /** `nextOrdinal` is for Codex's paginated rollouts, whose lines must keep counting. */
  constructor(
    readonly path: string,
    private readonly lock: Disposable,
    private nextOrdinal?: number,
  ) {}

  /** The descriptor of the rollout, from an append until one fails. It is open for reading too. */
  get descriptor(): number | undefined {
    return this.fd;
  }

  append(records: RolloutRecord[]): void {
    try {
      if (this.fd === undefined && !fs.existsSync(this.path)) this.create(records);
      else this.write(this.fd ?? this.open(), records);
    } catch (error) {
      this.closeFile();
      throw new UserError(`Cannot store the thread in ${this.path}: ${messageOf(error)}`);
    }
  }

  /** Makes what was appended survive a loss of power too. */
  sync(): void {
    if (this.fd !== undefined) fs.fdatasyncSync(this.fd);
  }

  close(): void {
    this.closeFile();
    this.lock[Symbol.dispose]();
  }

  /** The file gets its name only once it is whole, or half a fork could pass for the latest thread. */
  private create(records: RolloutRecord[]): void {
    const staged = `${this.path}.tmp`;
    makePrivateFolder(dirname(this.path));
    using cleanup = new DisposableStack();
    this.fd = fs.openSync(staged, "w", PRIVATE_FILE);
    cleanup.defer(() => fs.rmSync(staged, { force: true }));
    this.write(this.fd, records);
    this.closeFile();
    fs.renameSync(staged, this.path);
    cleanup.move();
    this.open();
  }

  private open(): number {
    this.fd = fs.openSync(this.path, "a+", PRIVATE_FILE);
    if (endsMidLine(this.fd)) fs.writeFileSync(this.fd, "\n");
    return this.fd;
  }

  private write(fd: number, records: RolloutRecord[]): void {
    const now = new Date().toISOString();
    let batch: Buffer[] = [];
    let bytes = 0;
    for (const record of records) {
      const line = lineOf(record, this.nextOrdinal, now);
      if (!line) continue;
      if (this.nextOrdinal !== undefined) this.nextOrdinal++;
      batch.push(line, NEWLINE);
      bytes += line.length;
      if (bytes < BATCH_BYTES) continue;
      fs.writeFileSync(fd, Buffer.concat(batch));
      batch = [];
      bytes = 0;
    }
    fs.writeFileSync(fd, Buffer.concat(batch));
  }

  private closeFile(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }
}
