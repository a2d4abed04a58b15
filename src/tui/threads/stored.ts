// Chooses the stored thread to resume or fork, and the folder in which it continues.

import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ThreadChoice, ThreadSummary } from "../../protocol/threads.ts";
import { shortPath } from "../text.ts";
import type { Screen } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { Picker } from "./picker.ts";

export interface StoredThreadQuery {
  how: "resume" | "fork";
  /** The thread to resume or fork. The person picks one if this is absent. */
  thread?: ThreadChoice;
  /** Whether the picker starts on every folder's threads. */
  everywhere?: boolean;
}

interface StoredThread {
  id: string;
  thread: ThreadChoice;
  config: ConfigRequest;
  isLoaded?: boolean;
}

async function chooseFolder(screen: Screen, here: string, there: string): Promise<string | undefined> {
  const { config, settings } = screen;
  if (!there || there === here || settings.resume_cwd === "current") return here;
  const isUsable = await screen.agent.request("config/read", { config: { ...config, cwd: there } }).catch(() => false);
  if (!isUsable) return here;
  if (settings.resume_cwd === "session") return there;
  return choose(screen, {
    title: "This thread began in another folder. Where should it go on?",
    choices: [
      { label: "Where it began", description: shortPath(there), value: there },
      { label: "Here", description: shortPath(here), value: here },
    ],
  });
}

/** `openThread` is the id of the current thread. There is none at launch. */
export async function chooseStored(
  screen: Screen,
  { how, thread, everywhere = false }: StoredThreadQuery,
  openThread?: string,
): Promise<StoredThread | undefined> {
  const { agent, newThreadConfig: config = screen.config } = screen;
  const { cwd: here } = await agent.request("config/read", { config });
  const title = how === "fork" ? "Fork a thread" : "Resume a thread";
  const found = thread
    ? await agent.request("thread/read", { thread, cwd: here })
    : await screen.show<ThreadSummary>(
        (close) => new Picker(screen, { title, cwd: here, everywhere, openThread }, close),
      );
  // A thread that a server has loaded keeps its folder and its settings.
  const live = (await screen.servers.remote?.overview())?.find(({ id }) => id === found?.id);
  if (how === "resume" && live?.config) {
    return { id: live.id, thread: { idOrName: live.id }, config: live.config, isLoaded: true };
  }
  // At launch, a folder in the request is one that the person has just named.
  const cwd = found && (config.cwd && !openThread ? here : await chooseFolder(screen, here, found.cwd));
  if (!found || !cwd) return undefined;
  if (!thread && found.archived && how === "resume") await agent.request("thread/unarchive", { threadId: found.id });
  return { id: found.id, thread: { idOrName: found.id }, config: { ...config, cwd } };
}
