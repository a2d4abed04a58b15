// `codex queue`: leaves a message for a thread.

import { defineCommand, UsageError } from "./command.ts";
import { print } from "./output.ts";
import { withAgent } from "./remote.ts";
import { inputOf, remoteFlags, threadFlags } from "./shared-flags.ts";

export const queue = defineCommand({
  flags: {
    thread: { type: "string", valueHint: "id or name", description: "The thread to send to" },
    message: { type: "string", valueHint: "text", description: "What to send when it is idle" },
    image: threadFlags.image,
    ...remoteFlags,
  },
  async run({ host, flags }) {
    const { thread: idOrName, message: text } = flags;
    if (!idOrName) throw new UsageError("Name a thread with --thread.");
    if (!text?.trim()) throw new UsageError("Give a message with --message.");
    const { id, threadId } = await withAgent(host, flags, (agent) =>
      agent.request("thread/queue/add", { idOrName, input: inputOf(host, flags, text) }),
    );
    print(`Queued message ${id} for thread ${threadId}.`);
    return 0;
  },
});
