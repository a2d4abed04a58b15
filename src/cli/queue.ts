// `codex queue`: leaves a message for a thread.
import { resolve } from "node:path";
import { printable } from "../host/printable.ts";
import type { UserInput } from "../protocol/items.ts";
import { defineCommand, UsageError } from "./command.ts";
import { withAgent } from "./remote.ts";
import { remoteFlags, threadFlags } from "./shared-flags.ts";

export const queue = defineCommand({
  flags: {
    thread: { type: "string", valueHint: "id or name", description: "The thread to send to" },
    message: { type: "string", valueHint: "text", description: "What to send when it is idle" },
    image: threadFlags.image,
    ...remoteFlags,
  },
  async run({ host, flags }) {
    const { thread: idOrName, message: text, image = [] } = flags;
    if (!idOrName) throw new UsageError("Name a thread with --thread.");
    if (!text?.trim()) throw new UsageError("Give a message with --message.");
    const images = image.map((path): UserInput => ({ type: "localImage", path: resolve(host.cwd, path) }));
    const { id, threadId } = await withAgent(host, flags, (agent) =>
      agent.request("thread/queue/add", { idOrName, input: [...images, { type: "text", text }] }),
    );
    console.log(printable(`Queued message ${id} for thread ${threadId}.`));
    return 0;
  },
});
