// One client on the standard streams, a message to a line.
import { Outbox } from "../exec/outbox.ts";
import { STDERR, STDOUT } from "../exec/stdio.ts";
import { settlesWithin } from "../host/waiting.ts";
import { END_BYTES, MAX_MESSAGE_BYTES } from "./client.ts";
import type { Listener } from "./listen.ts";
import type { AppServer } from "./server.ts";

const NEWLINE = 10;
/** How long the answers to a client's last requests may take once it has closed its end. */
const GRACE_MS = 5000;

/** A line over the limit is never held in memory, and comes as its two ends. */
async function* linesOf(stream: AsyncIterable<Uint8Array>): AsyncGenerator<string | { head: string; tail: string }> {
  let parts: Uint8Array[] = [];
  let size = 0;
  let tail = Buffer.alloc(0);
  const line = () =>
    size > MAX_MESSAGE_BYTES
      ? { head: Buffer.concat(parts, END_BYTES).toString(), tail: tail.toString() }
      : new TextDecoder().decode(Buffer.concat(parts));
  for await (let chunk of stream) {
    for (;;) {
      const end = chunk.indexOf(NEWLINE);
      const part = end < 0 ? chunk : chunk.subarray(0, end);
      size += part.length;
      if (size <= MAX_MESSAGE_BYTES) parts.push(part);
      if (size > MAX_MESSAGE_BYTES - END_BYTES) tail = Buffer.concat([tail, part]).subarray(-END_BYTES);
      if (end < 0) break;
      yield line();
      parts = [];
      size = 0;
      chunk = chunk.subarray(end + 1);
    }
  }
  yield line();
}

export function listenOnStdio(server: AppServer): Listener {
  const readerGone = Promise.withResolvers<void>();
  const outbox = new Outbox((fd) => fd === STDOUT && readerGone.resolve());
  const client = server.connect((text) => outbox.send(STDOUT, `${text}\n`));
  async function read(): Promise<void> {
    const answering = new Set<Promise<void>>();
    let count = 0;
    for await (const line of linesOf(Bun.stdin.stream())) {
      const number = ++count;
      const skip = (why: string) => outbox.send(STDERR, `Skipped line ${number} of the input, which ${why}.\n`);
      if (typeof line !== "string") client.refuseOversized(line.head, line.tail, skip);
      if (typeof line !== "string" || !line.trim()) continue;
      const answered: Promise<void> = client.receive(line, skip).then(() => void answering.delete(answered));
      answering.add(answered);
    }
    await settlesWithin(Promise.all(answering), GRACE_MS);
  }
  return {
    address: "stdio://",
    ended: Promise.race([read(), readerGone.promise]),
    close: () => Promise.race([outbox.drained, Bun.sleep(GRACE_MS)]),
  };
}
