// `codex queue`: leaves a message for a thread.

import { messageOf, UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { defineCommand, type FlagValues, UsageError } from "./command.ts";
import { print, printWarning } from "./output.ts";
import { connectRemote, UNATTENDED, withAgent } from "./remote.ts";
import { inputOf, remoteFlags, threadFlags } from "./shared-flags.ts";

const START_TIME_LIMIT_MS = 30_000;

/** A server unloads an idle thread when its last client leaves, so this stays until the queued turn has begun. */
async function resumeOnServer(host: Host, flags: FlagValues<typeof remoteFlags>, threadId: string): Promise<void> {
  const started = Promise.withResolvers<UserError | undefined>();
  const agent = await connectRemote(
    host,
    { ...flags, remote: flags.remote ?? "unix://" },
    { ...UNATTENDED, onEvent: (event) => event.type === "turn/started" && started.resolve(undefined) },
  );
  if (!agent) return;
  const limit = setTimeout(() => started.resolve(new UserError("Its turn did not begin.")), START_TIME_LIMIT_MS);
  try {
    // A loaded thread reads its queue by itself, and its questions are not for this client to answer.
    if ((await agent.overview()).some(({ id, state }) => id === threadId && state !== "inactive")) return;
    const thread = { idOrName: threadId };
    const { cwd } = await agent.request("thread/read", { thread });
    await agent.request("thread/resume", { thread, config: { cwd } });
    const failure = await Promise.race([started.promise, agent.lost]);
    if (failure) throw failure;
  } finally {
    clearTimeout(limit);
    await agent.close();
  }
}

export const queue = defineCommand({
  flags: {
    thread: { type: "string", valueHint: "id or name", description: "The thread to send to" },
    message: { type: "string", valueHint: "text", description: "What to send when it is idle" },
    resume: { type: "boolean", description: "Then have the daemon, or the --remote server, run the thread" },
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
    if (!flags.resume) return 0;
    await resumeOnServer(host, flags, threadId).catch((error: unknown) => {
      printWarning(`The message is queued, but the thread was not resumed. ${messageOf(error)}`);
    });
    return 0;
  },
});
