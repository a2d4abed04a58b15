// Queued messages. Whichever process has a thread loaded runs them, a turn each, whenever the thread is idle.
// A message leaves the queue only once its turn has begun.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../host/errors.ts";
import { queuedFiles, readQueued } from "../../rollout/queue.ts";
import type { Thread } from "./thread.ts";

const POLL_MS = 500;

async function runNext(codexHome: string, thread: Thread, tried: Set<string>): Promise<void> {
  const path = queuedFiles(codexHome, thread.id).find((each) => !tried.has(each));
  if (!path) return;
  try {
    await thread.startTurn({ input: readQueued(path) });
    rmSync(path);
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
