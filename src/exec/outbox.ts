// A run's output, written in order and off the main thread. A reader that stops reading, such as a pager, holds up
// neither the turn nor a signal.
import { write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { codeOf } from "../host/errors.ts";

const RETRY_MS = 5;

async function writeAll(fd: number, text: string): Promise<void> {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray((await promisify(write)(fd, rest)).bytesWritten);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      await sleep(RETRY_MS);
    }
  }
}

export class Outbox {
  /** Resolves when all that has been sent is written. */
  drained: Promise<void> = Promise.resolve();
  /** The newest write, which can grow until it begins. */
  private waiting: { fd: number; text: string } | undefined;

  constructor(private readonly onClosed: (fd: number) => void) {}

  send(fd: number, text: string): void {
    if (this.waiting?.fd === fd) {
      this.waiting.text += text;
      return;
    }
    const batch = { fd, text };
    this.waiting = batch;
    this.drained = this.drained.then(() => {
      if (this.waiting === batch) this.waiting = undefined;
      return writeAll(fd, batch.text).catch(() => this.onClosed(fd));
    });
  }
}
