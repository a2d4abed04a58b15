// What the rewind commands have in common: their flags, and how they print.
import { isTerminal, STDERR, write } from "../../exec/stdio.ts";

import type { Flags, Invocation } from "../command.ts";
import { printJson, print as printText } from "../output.ts";
import { configFlags } from "../shared-flags.ts";

export const rewindFlags = {
  thread: {
    type: "string",
    valueHint: "id",
    description: "The conversation, or manual; by default this folder's latest",
  },
  json: { type: "boolean", description: "Print JSON" },
  ...configFlags,
} as const satisfies Flags;

export type RewindCall = Invocation<typeof rewindFlags>;

export function print({ flags }: RewindCall, json: unknown, lines: string[]): void {
  if (flags.json) printJson(json);
  else printText(lines.join("\n"));
}

/** A line on the terminal that counts files, and is wiped when the work is done. */
export function progressLine(): { update(done: number, total: number): void } & Disposable {
  let isShown = false;
  return {
    update(done, total) {
      isShown = isTerminal(STDERR) && write(STDERR, `\r${done} of ${total} files\x1b[K`);
    },
    [Symbol.dispose]() {
      if (isShown) write(STDERR, "\r\x1b[K");
      isShown = false;
    },
  };
}
