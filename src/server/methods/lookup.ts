// What methods ask of a thread, be it loaded or only stored.
import { existsSync } from "node:fs";
import type { Turn } from "../../protocol/items.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ClientHub } from "../hub.ts";
import type { ThreadFields } from "../shapes.ts";

/** A loaded thread answers for itself, since it may not be stored, and only it knows that a turn is still running. */
export async function readThread(
  hub: ClientHub,
  threadId: string,
  includeTurns: boolean,
): Promise<ThreadFields & { turns: Turn[] }> {
  const loaded = hub.loaded.get(threadId);
  const stored = () =>
    hub.agent.request("thread/read", { thread: { idOrName: threadId }, includeTurns: !loaded && includeTurns });
  const metadataOf = async (id: string) => (await hub.agent.request("thread/metadata/read", {}))[id];
  if (!loaded) return stored().then(async (thread) => ({ ...thread, metadata: await metadataOf(thread.id) }));
  const turns = includeTurns ? await hub.agent.request("thread/turns/list", { threadId }) : [];
  const { info, loadedAt } = loaded;
  const fresh = { preview: "", createdAt: loadedAt, updatedAt: loadedAt, source: hub.frontEnd.source };
  return {
    ...(info.path && existsSync(info.path) ? await stored() : fresh),
    ...info,
    turns,
    metadata: await metadataOf(threadId),
  };
}

/** The thread's id, since `idOrName` may be its name, and its own configuration or else the server's in its folder. */
export async function placeOf(hub: ClientHub, idOrName: string): Promise<{ thread: string; config: ConfigRequest }> {
  const { id, cwd } = hub.loaded.get(idOrName)?.info ?? (await readThread(hub, idOrName, false));
  return { thread: id, config: hub.loaded.get(id)?.info.config ?? { cwd: cwd || undefined } };
}

/** Some requests need a thread's shell or servers, so this opens a thread that is never stored. */
export async function withThread<T>(
  { agent }: ClientHub,
  config: ConfigRequest,
  use: (threadId: string) => Promise<T>,
): Promise<T> {
  const { id: threadId } = await agent.request("thread/start", { config, ephemeral: true });
  return use(threadId).finally(() => agent.request("thread/unsubscribe", { threadId }));
}

/** The configuration of a thread if one is named, and else the server's. */
export async function configOf(hub: ClientHub, threadId: string | null | undefined): Promise<ConfigRequest> {
  return threadId ? (await placeOf(hub, threadId)).config : {};
}
