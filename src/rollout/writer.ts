// Appends to a rollout. Each record reaches the operating system before `append` returns, so a crash of codEx loses
// at most the line that it was writing, and that torn line never runs into the next.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../host/errors.ts";
import { endsMidLine, makePrivateFolder, PRIVATE_FILE } from "../host/files.ts";
import type { RolloutRecord } from "./records.ts";

/** A fork appends a whole thread at once, which is not to stand in memory a second time. */
const BATCH_CHARACTERS = 64 * 1024;

export class RolloutWriter {
  private fd: number | undefined;

  /** `nextOrdinal` is for Codex's paginated rollouts, whose lines must keep counting. */
  constructor(
    readonly path: string,
    private readonly lock: Disposable,
    private nextOrdinal?: number,
  ) {}

  append(records: RolloutRecord[]): void {
    const now = new Date().toISOString();
    let batch = "";
    try {
      if (this.fd === undefined) {
        makePrivateFolder(dirname(this.path));
        this.fd = fs.openSync(this.path, "a+", PRIVATE_FILE);
        if (endsMidLine(this.fd)) batch = "\n";
      }
      for (const record of records) {
        const ordinal = this.nextOrdinal === undefined ? undefined : this.nextOrdinal++;
        batch += `${JSON.stringify({ timestamp: now, ...record, ordinal })}\n`;
        if (batch.length < BATCH_CHARACTERS) continue;
        fs.writeFileSync(this.fd, batch);
        batch = "";
      }
      fs.writeFileSync(this.fd, batch);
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

  private closeFile(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }
}
