// `exec resume --remote`. The server may have the thread loaded already, for other clients, and would join it as it is.
import { UserError } from "../../host/errors.ts";
import type { Params } from "../../protocol/requests.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { RemoteAgent } from "../../server/remote/agent.ts";

export async function resumeRemotely(agent: RemoteAgent, params: Params<"thread/resume">): Promise<ThreadInfo> {
  const { cwd } = await agent.request("config/read", { config: params.config });
  const { id } = await agent.request("thread/read", { thread: params.thread, cwd });
  const state = (await agent.overview()).find((thread) => thread.id === id)?.state ?? "inactive";
  // A headless client that joined now would decline the questions of somebody else's turn.
  if (state === "working" || state === "waiting") {
    throw new UserError(`Thread ${id} is in the middle of a turn. Leave it a message with codex queue.`);
  }
  const info = await agent.request("thread/resume", { ...params, thread: { idOrName: id } });
  if (state === "inactive") return info;
  // The flags must not be ignored, since one may narrow the sandbox. The other clients still want to be asked.
  return agent.request("thread/settings/update", { threadId: id, config: { ...params.config, unattended: undefined } });
}
