// The standard streams, used directly: a write is whole when it returns, so exiting cannot cut output short.
import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { codeOf, UserError } from "../host/errors.ts";

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

const MAX_INPUT_MB = 4;
const NOTICE_DELAY_MS = 500;

export { isatty as isTerminal };

/** Returns false if the text could not be written, as when the reader has gone. */
export function write(fd: number, text: string): boolean {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(writeSync(fd, rest));
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") return false;
      Bun.sleepSync(1);
    }
  }
  return true;
}

/** Reads stdin to its end. If that takes a while, `waiting` says what for. */
export async function readStdin(waiting: string): Promise<Buffer> {
  const notice = setTimeout(() => write(STDERR, `${waiting}\n`), NOTICE_DELAY_MS);
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of Bun.stdin.stream()) {
      size += chunk.length;
      if (size > MAX_INPUT_MB * 2 ** 20)
        throw new UserError(`stdin holds over ${MAX_INPUT_MB} MB, which is the limit.`);
      chunks.push(chunk);
    }
  } finally {
    clearTimeout(notice);
  }
  return Buffer.concat(chunks);
}
