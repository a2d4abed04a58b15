// The requests about what a client attaches to a thread, such as its pull request.
import { UserError } from "../../host/errors.ts";
import type { FrontEnd } from "../../protocol/agent.ts";
import type { Attachment } from "../../protocol/organizing.ts";
import type { Params, Result } from "../../protocol/requests.ts";
import { currentFiles, rolloutFiles } from "../../rollout/files.ts";
import { attachmentStore, threadsWithAttachments } from "../../rollout/metadata.ts";
import type { Threads } from "../thread/threads.ts";

const MAX_ATTACHMENTS = 100;

type Key = Params<"thread/attachmentOwner/list">;
const hasKey = (key: Key) => (attachment: Attachment) =>
  attachment.attachmentType === key.attachmentType && attachment.identityKey === key.identityKey;

export class Attachments {
  constructor(
    private readonly codexHome: string,
    private readonly threads: Threads,
    private readonly emit: FrontEnd["onEvent"],
  ) {}

  list(threadId: string): Attachment[] {
    return this.storeOf(threadId).read().attachments;
  }

  async add({ threadId, payload, ...key }: Params<"thread/attachment/add">): Promise<Result<"thread/attachment/add">> {
    const attachment = { id: Bun.randomUUIDv7(), ...key, payload, createdAt: Math.floor(Date.now() / 1000) };
    const existing = await this.storeOf(threadId).edit(({ attachments }) => {
      const same = attachments.find(hasKey(key));
      if (!same && attachments.push(attachment) > MAX_ATTACHMENTS) {
        throw new UserError(`A thread can have ${MAX_ATTACHMENTS} attachments. Remove one first.`);
      }
      return same;
    });
    if (existing) return { attachment: existing, outcome: "existing" };
    this.announce(threadId, attachment, "created");
    return { attachment, outcome: "created" };
  }

  async remove({ threadId, ...key }: Params<"thread/attachment/remove">): Promise<void> {
    const removed = await this.storeOf(threadId).edit((stored) => {
      const found = stored.attachments.find(hasKey(key));
      stored.attachments = stored.attachments.filter((each) => each !== found);
      return found;
    });
    if (removed) this.announce(threadId, removed, "deleted");
  }

  owners(key: Key): Result<"thread/attachmentOwner/list"> {
    const files = currentFiles(rolloutFiles(this.codexHome));
    return threadsWithAttachments(this.codexHome).flatMap((threadId) => {
      const file = files.get(threadId);
      const isOwner = file && attachmentStore(this.codexHome, threadId).read().attachments.some(hasKey(key));
      return isOwner ? { threadId, archived: file.archived } : [];
    });
  }

  private announce(threadId: string, attachment: Attachment, operation: "created" | "deleted"): void {
    const { id: attachmentId, attachmentType, identityKey } = attachment;
    this.emit({ type: "thread/attachment/updated", threadId, attachmentType, identityKey, attachmentId, operation });
  }

  private storeOf(threadId: string) {
    this.threads.requireStored(threadId);
    return attachmentStore(this.codexHome, threadId);
  }
}
