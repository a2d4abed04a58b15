// Queued messages. Whichever process has a thread loaded runs them, a turn each, whenever the thread is idle.
// A message leaves the queue only once its turn has begun.
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../host/errors.ts";
import { loadImage } from "../../model/images.ts";
import type { Requests } from "../../protocol/agent.ts";
import type { UserInput } from "../../protocol/items.ts";
import { findThread } from "../../rollout/find.ts";
import { queuedFiles, readQueued, storeQueued } from "../../rollout/queue.ts";
import { readSubmission } from "./input.ts";
import type { Thread } from "./thread.ts";
import type { Threads } from "./threads.ts";

const POLL_MS = 500;

function storedId(threads: Threads, idOrName: string): string {
  if (threads.find(idOrName)?.log.path) return idOrName;
  const { threadId, archived } = findThread(threads.host.codexHome, { idOrName }, threads.host.cwd);
  if (archived) throw new UserError(`Thread ${threadId} is archived. Unarchive it first.`);
  return threadId;
}

export async function addToQueue(
  threads: Threads,
  { idOrName, input }: Requests["thread/queue/add"]["params"],
): Promise<Requests["thread/queue/add"]["result"]> {
  const { codexHome, cwd } = threads.host;
  const threadId = storedId(threads, idOrName);
  // An image is kept with its message, since the file may be gone when the turn comes.
  const keep = async (part: UserInput): Promise<UserInput> =>
    part.type === "localImage" ? { type: "image", url: await loadImage(resolve(cwd, part.path)) } : part;
  const submission = await readSubmission(await Promise.all(input.map(keep)), cwd);
  return { id: storeQueued(codexHome, threadId, submission.input), threadId };
}

async function runNext(thread: Thread, tried: Set<string>): Promise<void> {
  const path = queuedFiles(thread.bench.host.codexHome, thread.log.meta.id).find((each) => !tried.has(each));
  if (!path) return;
  try {
    await thread.startTurn(readQueued(path));
    rmSync(path);
  } catch (error) {
    // Only a turn can tell the person. If the thread is busy or closed this fails too, and the message waits.
    await thread.run(async () => {
      throw new UserError(`The queued message in ${path} was not sent, and is kept. ${messageOf(error)}`);
    });
  }
  tried.add(path);
}

/** Ends when the thread is unloaded. */
export async function followQueue(threads: Threads, thread: Thread): Promise<void> {
  const tried = new Set<string>();
  for (;;) {
    await sleep(POLL_MS, undefined, { ref: false });
    if (threads.find(thread.log.meta.id) !== thread) return;
    if (!thread.turn) await runNext(thread, tried).catch(() => {});
  }
}
