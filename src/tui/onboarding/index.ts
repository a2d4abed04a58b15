// From launch to an open thread: sign-in, which thread and where, trust, and a newer model. A screen loads only when
// it has something to ask.

import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { StoredThreadQuery } from "../threads/stored.ts";
import type { Remote, Screen } from "../ui.ts";

export interface Opening extends Omit<StoredThreadQuery, "how"> {
  /** `overview` lists a server's threads, to resume one or start another. */
  how: "start" | "resume" | "fork" | "overview";
  inNewWorktree?: boolean;
}

interface Opened {
  thread: ThreadInfo;
  /** Whether a server already had the thread open, under its own config. */
  isJoined?: boolean;
  /** Notices for the top of the transcript. */
  notes?: string[];
}

const questions = () => import("./questions.ts");

/** Resolves to false if the person does not trust the folder. */
export async function ensureTrust(screen: Screen, config: ConfigRequest, refusal = "Cancel"): Promise<boolean> {
  const view = await screen.agent.request("config/read", { config });
  if (view.trust || !view.isRepository) return true;
  return (await questions()).askForTrust(screen, config, view.projectRoot, refusal);
}

async function offerUpgrade(screen: Screen, config: ConfigRequest): Promise<void> {
  const { agent } = screen;
  const { model, notice } = await agent.request("config/read", { config });
  if (!model || config.flags?.model) return;
  const offers = await agent.request("model/list", { config });
  const old = offers.find((offer) => offer.model === model);
  const successor = offers.find((offer) => offer.model === old?.upgrade && !offer.hidden);
  if (!old || !successor || notice.model_migrations[model] === successor.model) return;
  await (await questions()).askForUpgrade(screen, old, successor);
}

const hasSettings = ({ flags = {}, overrides = [], ...rest }: ConfigRequest): boolean =>
  [...Object.values(flags), ...overrides, ...Object.values(rest)].some(Boolean);

/** Whoever opens a thread with `-s` must not get less confinement than they asked for. */
function narrowerSandbox({ flags }: ConfigRequest, { permissionProfile }: ThreadInfo): string | undefined {
  if (flags?.sandbox_mode === "read-only" && permissionProfile !== ":read-only") return flags.sandbox_mode;
  const narrowsFullAccess = flags?.sandbox_mode === "workspace-write" && permissionProfile === ":danger-full-access";
  return narrowsFullAccess ? "workspace-write" : undefined;
}

async function fromOverview(screen: Screen, remote: Remote): Promise<Opening | undefined> {
  const picked = await (await import("../threads/overview.ts")).pickFromOverview(screen, remote);
  return picked === "new" ? { how: "start" } : picked && { how: "resume", thread: { idOrName: picked.id } };
}

/** Resolves to undefined if the person quits. */
export async function openFirstThread(screen: Screen, asked: Opening): Promise<Opened | undefined> {
  const { agent } = screen;
  const { needsSignIn, needsKey, methods } = await agent.request("account/read", { config: screen.config });
  if ((needsSignIn || needsKey) && !(await (await import("./sign-in.ts")).welcome(screen, methods, needsKey)))
    return undefined;

  const { remote } = screen.servers;
  const opening = asked.how === "overview" && remote ? await fromOverview(screen, remote) : asked;
  if (!opening) return undefined;
  const { how } = opening;
  const query: StoredThreadQuery = { ...opening, how: how === "fork" ? "fork" : "resume" };
  const stored = how === "start" ? undefined : await (await import("../threads/stored.ts")).chooseStored(screen, query);
  if (how !== "start" && !stored) return undefined;
  let config = stored?.config ?? screen.config;
  if (!(await ensureTrust(screen, config, "Quit"))) return undefined;
  await offerUpgrade(screen, config);
  // The worktree is made after the trust question, because it inherits its repository's trust.
  const worktree = asked.inNewWorktree ? await agent.request("worktree/create", { config }) : undefined;
  if (worktree) config = { ...config, cwd: worktree.cwd };

  let thread = stored
    ? await agent.request(how === "fork" ? "thread/fork" : "thread/resume", { config, thread: stored.thread })
    : await agent.request("thread/start", { config });
  if (!stored?.isLoaded || !hasSettings(screen.config)) {
    return { thread, isJoined: stored?.isLoaded, notes: worktree?.notes };
  }
  const sandbox_mode = narrowerSandbox(screen.config, thread);
  if (sandbox_mode) {
    thread = await agent.request("thread/settings/update", {
      threadId: thread.id,
      config: { flags: { sandbox_mode } },
    });
  }
  const flags = sandbox_mode ? "only your narrower sandbox applies, from its next turn on" : "your flags do not apply";
  thread.warnings.push(`The server already had this thread open. It keeps its settings, and ${flags}.`);
  return { thread, isJoined: true };
}
