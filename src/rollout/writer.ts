// Appends to a rollout. Each record reaches the operating system before `append` returns, so a crash of codEx loses
// at most the line that it was writing, and that torn line never runs into the next.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../host/errors.ts";
import { endsMidLine, makePrivateFolder, PRIVATE_FILE } from "../host/files.ts";
import { tryLock } from "../host/lock.ts";
import type { RolloutRecord } from "./records.ts";

/** One writer per thread, among copies of codEx and Codex alike. */
export function lockThread(codexHome: string, threadId: string): Disposable {
  const lock = tryLock(join(codexHome, "thread-writer-locks", `${threadId}.lock`));
  if (!lock) throw new UserError(`Thread ${threadId} is open in another process. Close it there, or fork it.`);
  return lock;
}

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
    const lines = records.map((record) => {
      const ordinal = this.nextOrdinal === undefined ? undefined : this.nextOrdinal++;
      return `${JSON.stringify({ timestamp: now, ...record, ordinal })}\n`;
    });
    try {
      if (this.fd === undefined) {
        makePrivateFolder(dirname(this.path));
        this.fd = fs.openSync(this.path, "a+", PRIVATE_FILE);
        if (endsMidLine(this.fd)) lines.unshift("\n");
      }
      fs.writeFileSync(this.fd, lines.join(""));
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
