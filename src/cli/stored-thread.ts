// How the command line names a stored thread: by its first operand, or with `--last`.
import type { ThreadChoice } from "../protocol/threads.ts";
import { type Flags, type FlagValues, type Operand, UsageError } from "./command.ts";

export const THREAD: Operand = { name: "thread", description: "The thread's id or name" };

export const lastFlags = {
  last: { type: "boolean", description: "Take this folder's latest thread" },
  all: { type: "boolean", description: "Look in every folder" },
} as const satisfies Flags;

export function threadAndPrompt(
  { last, all }: FlagValues<typeof lastFlags>,
  [first, second]: string[],
): { thread?: ThreadChoice; prompt?: string } {
  if (!last) return { thread: first ? { idOrName: first } : undefined, prompt: second };
  if (second !== undefined) throw new UsageError("Name a thread or pass --last, not both.");
  return { thread: { latest: all ? "anywhere" : "here" }, prompt: first };
}
