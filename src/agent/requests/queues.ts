// The requests about a thread's queued messages. Only starting one needs the thread to be loaded.
import { rmSync } from "node:fs";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { withImagesInline } from "../../model/images.ts";
import type { FrontEnd } from "../../protocol/agent.ts";
import type { UserInput } from "../../protocol/items.ts";
import type { Params, Result } from "../../protocol/requests.ts";
import type { QueuedMessage } from "../../protocol/threads.ts";
import { findThread } from "../../rollout/find.ts";
import { idOfQueued, queuedFiles, readQueued, storeQueued, storeQueueOrder } from "../../rollout/queue.ts";
import { readSubmission } from "../thread/input.ts";
import { runQueued } from "../thread/queue.ts";
import type { Threads } from "../thread/threads.ts";

const notQueued = (id: string) =>
  new UserError(`queuedSubmissionId: ${id} is not in the queue. It may have been sent.`);

function read(path: string): QueuedMessage {
  try {
    return readQueued(path);
  } catch (error) {
    throw new UserError(`Cannot read ${path}. ${messageOf(error)}`);
  }
}

export class Queues {
  constructor(
    private readonly host: Host,
    private readonly threads: Threads,
    private readonly emit: FrontEnd["onEvent"],
  ) {}

  async add({ idOrName, input, clientUserMessageId }: Params<"thread/queue/add">): Promise<Result<"thread/queue/add">> {
    const threadId = this.idOf(idOrName);
    const id = storeQueued(this.host.codexHome, threadId, { input: await this.storable(input), clientUserMessageId });
    this.announce(threadId);
    return { id, threadId };
  }

  list(threadId: string): QueuedMessage[] {
    return this.files(threadId).map(read);
  }

  async update({
    threadId,
    queuedSubmissionId: id,
    input: given,
  }: Params<"thread/queue/update">): Promise<QueuedMessage> {
    const input = await this.storable(given);
    const path = this.fileOf(threadId, id);
    if (!path) throw notQueued(id);
    const { clientUserMessageId } = read(path);
    storeQueued(this.host.codexHome, this.idOf(threadId), { input, clientUserMessageId }, id);
    this.announce(threadId);
    return { id, input, clientUserMessageId };
  }

  delete({ threadId, queuedSubmissionId }: Params<"thread/queue/delete">): boolean {
    const path = this.fileOf(threadId, queuedSubmissionId);
    if (!path) return false;
    rmSync(path, { force: true });
    this.announce(threadId);
    return true;
  }

  reorder({ threadId, queuedSubmissionIds: ids }: Params<"thread/queue/reorder">): void {
    if (!Bun.deepEquals(ids.toSorted(), this.files(threadId).map(idOfQueued).sort())) {
      throw new UserError("queuedSubmissionIds: Name each queued message once. The queue may have changed.");
    }
    storeQueueOrder(this.host.codexHome, this.idOf(threadId), ids);
    this.announce(threadId);
  }

  start({ threadId, queuedSubmissionId: id }: Params<"thread/queue/start">): Promise<string> {
    const thread = this.threads.get(threadId);
    const path = id === undefined ? this.files(threadId)[0] : this.fileOf(threadId, id);
    if (!path) throw id === undefined ? new UserError("The queue is empty.") : notQueued(id);
    return runQueued(thread, path);
  }

  private idOf(idOrName: string): string {
    if (this.threads.find(idOrName)?.log.path) return idOrName;
    const { threadId, archived } = findThread(this.host.codexHome, { idOrName }, this.host.cwd);
    if (archived) throw new UserError(`Thread ${threadId} is archived. Unarchive it first.`);
    return threadId;
  }

  private files(threadId: string): string[] {
    return queuedFiles(this.host.codexHome, this.idOf(threadId));
  }

  private fileOf(threadId: string, id: string): string | undefined {
    return this.files(threadId).find((path) => idOfQueued(path) === id);
  }

  /** An image is kept with its message, since the file may be gone when the turn comes. */
  private async storable(input: UserInput[]): Promise<UserInput[]> {
    const { cwd } = this.host;
    return (await readSubmission(await withImagesInline(input, cwd), cwd)).input;
  }

  private announce(threadId: string): void {
    this.emit({ type: "thread/queue/changed", threadId });
  }
}
