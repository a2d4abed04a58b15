// Queued messages. Whichever process has a thread loaded runs them, a turn each, whenever the thread is idle.
// A message leaves the queue only once its turn has begun.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../host/errors.ts";
import { queuedFiles, readQueued } from "../../rollout/queue.ts";
import type { Thread } from "./thread.ts";

const POLL_MS = 500;

/** Resolves to the turn's id. */
export async function runQueued(thread: Thread, path: string): Promise<string> {
  const turnId = await thread.startTurn({ input: readQueued(path).input });
  rmSync(path, { force: true });
  thread.emit({ type: "thread/queue/changed", threadId: thread.id });
  return turnId;
}

async function runNext(codexHome: string, thread: Thread, tried: Set<string>): Promise<void> {
  const path = queuedFiles(codexHome, thread.id).find((each) => !tried.has(each));
  if (!path) return;
  try {
    await runQueued(thread, path);
  } catch (error) {
    // Only a turn can tell the person. If the thread is busy or closed this fails too, and the message waits.
    await thread.run(async () => {
      throw new UserError(`The queued message in ${path} was not sent, and is kept. ${messageOf(error)}`);
    });
  }
  tried.add(path);
}

export async function followQueue(codexHome: string, thread: Thread, isLoaded: () => boolean): Promise<void> {
  const tried = new Set<string>();
  for (;;) {
    await sleep(POLL_MS, undefined, { ref: false });
    if (!isLoaded()) return;
    if (!thread.turn) await runNext(codexHome, thread, tried).catch(() => {});
  }
}
