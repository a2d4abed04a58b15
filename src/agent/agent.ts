// The agent in this process: one entry for each request that a front end can make.
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { sweepTemporaryFiles } from "../host/temporary-files.ts";
import type { Agent, FrontEnd, Requests } from "../protocol/agent.ts";
import { bwrapProgram } from "../sandbox/bwrap.ts";
import { Threads } from "./thread/threads.ts";

/** A handler with nothing to say is answered `null`. */
type Result<M extends keyof Requests> = Requests[M]["result"] extends null ? unknown : Requests[M]["result"];
type Handlers = { [M in keyof Requests]: (threads: Threads, params: Requests[M]["params"]) => Promise<Result<M>> };

const account = () => import("./requests/account.ts");
const diffs = () => import("../workspace/diffs.ts");
const extensions = async () => (await import("./requests/extensions.ts")).EXTENSION_HANDLERS;
const fileSearch = () => import("../workspace/file-search.ts");
const goals = () => import("./goals/continuation.ts");
const review = () => import("./review/review.ts");
const personCommands = () => import("./thread/user-commands.ts");
const promptHistory = () => import("./requests/prompt-history.ts");
const rewind = () => import("./requests/rewind.ts");
const served = () => import("./thread/local-models.ts");
const settings = () => import("./requests/config.ts");
const worktrees = () => import("../workspace/worktrees.ts");
const stored = () => import("./requests/stored-threads.ts");

const HANDLERS: Handlers = {
  "thread/start": async (threads, params) => (await threads.start(params)).info(),
  "thread/resume": async (threads, params) => (await threads.resume(params.thread, params)).info(),
  "thread/fork": async (threads, params) =>
    (await threads[params.side ? "startSide" : "fork"](params.thread, params)).info(),
  "thread/info": async (threads, { threadId }) => threads.get(threadId).info(),
  "thread/turns/list": async (threads, { threadId }) => threads.get(threadId).transcript(),
  "thread/settings/update": async (threads, { threadId, config, mode }) => threads.get(threadId).update(config, mode),
  "thread/unsubscribe": (threads, { threadId }) => threads.close(threadId),
  "thread/compact/start": async (threads, { threadId }) => ({ turnId: await threads.get(threadId).compact() }),
  "thread/shellCommand": async (threads, { threadId, command }) => ({
    turnId: await (await personCommands()).runPersonCommand(threads.get(threadId), command),
  }),
  "thread/backgroundTerminals/list": async (threads, { threadId }) => threads.get(threadId).backgroundCommands(),
  "thread/backgroundTerminals/clean": async (threads, { threadId }) => threads.get(threadId).stopCommands(),

  "thread/goal/get": async (threads, { threadId }) => ({ goal: (await goals()).getGoal(threads, threadId) }),
  "thread/goal/set": async (threads, { threadId, ...change }) => ({
    goal: (await goals()).setGoal(threads, threadId, change),
  }),
  "thread/goal/clear": async (threads, { threadId }) => (await goals()).clearGoal(threads, threadId),
  "review/start": async (threads, { threadId, target }) => ({
    turnId: await (await review()).startReview(threads.host, threads.get(threadId), target),
  }),
  "review/choices": async (threads, { threadId }) =>
    (await import("./review/targets.ts")).reviewChoices(threads.host, threads.get(threadId)),

  "thread/list": async (threads, query) => (await stored()).list(threads, query),
  "thread/read": async (threads, params) => (await stored()).read(threads, params),
  "thread/name/set": async (threads, { threadId, name }) => (await stored()).rename(threads, threadId, name),
  "thread/archive": async (threads, { threadId }) => (await stored()).archive(threads, threadId, true),
  "thread/unarchive": async (threads, { threadId }) => (await stored()).archive(threads, threadId, false),
  "thread/delete": async (threads, { threadId }) => (await stored()).remove(threads, threadId),

  "turn/start": async (threads, { threadId, input, outputSchema }) => ({
    turnId: await threads.get(threadId).startTurn(input, outputSchema),
  }),
  "turn/steer": async (threads, { threadId, input }) => ({ turnId: await threads.get(threadId).steer(input) }),
  "turn/interrupt": async (threads, { threadId }) => threads.get(threadId).interrupt(),
  "thread/queue/add": async (threads, params) => (await import("./thread/queue.ts")).addToQueue(threads, params),

  "config/read": async ({ host }, { config }) => (await settings()).readConfig(host, config),
  "config/values": async ({ host }, { config }) => (await settings()).readValues(host, config),
  "config/batchWrite": async ({ host }, { edits }) => (await settings()).writeConfig(host, edits),
  "config/trust": async ({ host }, { config }) => (await settings()).trust(host, config),
  "model/list": async ({ host, frontEnd }, { config, served }) =>
    (await settings()).listModels(host, frontEnd.originator, config, served),
  "model/localServers": async ({ host }, { config }) => (await served()).listLocalServers(host, config),
  "update/check": async ({ host }, { config }) => (await settings()).checkForUpdate(host, config),

  "mcpServerStatus/list": async (threads, { threadId }) => threads.get(threadId).bench.mcp.status(),
  "config/mcpServer/reload": async (threads, { threadId }) => {
    const thread = threads.get(threadId);
    await thread.update();
    await thread.bench.mcp.reload(thread.setup);
  },

  "account/read": async (threads, { config }) => (await account()).read(threads, config),
  "account/login/start": async (threads, params) => (await account()).signIn(threads, params.config, params),
  "account/login/wait": async (_, { loginId }) => (await account()).wait(loginId),
  "account/login/cancel": async (_, { loginId }) => (await account()).cancel(loginId),
  "account/logout": async (threads, { config }) => (await account()).signOut(threads, config),
  "account/rateLimits/read": async (threads, { config }) => (await account()).rateLimits(threads, config),

  "skills/list": async ({ host }, params) => (await extensions())["skills/list"](host, params),
  "skills/config/write": async ({ host }, params) => (await extensions())["skills/config/write"](host, params),
  "hooks/list": async ({ host }, params) => (await extensions())["hooks/list"](host, params),
  "plugin/list": async ({ host }, params) => (await extensions())["plugin/list"](host, params),
  "plugin/install": async ({ host }, params) => (await extensions())["plugin/install"](host, params),
  "plugin/uninstall": async ({ host }, params) => (await extensions())["plugin/uninstall"](host, params),
  "marketplace/add": async ({ host }, params) => (await extensions())["marketplace/add"](host, params),
  "marketplace/upgrade": async ({ host }, params) => (await extensions())["marketplace/upgrade"](host, params),

  fuzzyFileSearch: async ({ host }, params) => (await fileSearch()).searchFiles(host, params),
  "history/list": async ({ host }) => (await promptHistory()).listPrompts(host),
  "history/append": async (threads, { threadId, text }) => {
    const thread = threads.get(threadId);
    await (await promptHistory()).appendPrompt(threads.host, thread, text);
  },
  "worktree/list": async ({ host }, { config }) => (await worktrees()).listWorktrees(host, config),
  "worktree/create": async ({ host }, { config }) => (await worktrees()).createWorktree(host, config),
  "diff/uncommitted": async (threads, { threadId }) => (await diffs()).uncommitted(threads.host, threads.get(threadId)),
  "diff/branch": async (threads, { threadId }) => (await diffs()).branchLines(threads.host, threads.get(threadId)),
  "diff/toRemote": async (threads, { threadId }) => (await diffs()).toRemote(threads.host, threads.get(threadId)),
  "diff/lastTurn": async (threads, { threadId }) => (await diffs()).lastTurn(threads.host, threads.get(threadId)),

  "rewind/list": async (threads, params) => (await rewind()).listPoints(threads, params),
  "rewind/preview": async (threads, params) => (await rewind()).previewRestore(threads, params),
  "rewind/restore": async (threads, params) => (await rewind()).restore(threads, params),
  "rewind/undo/preview": async (threads, params) => (await rewind()).previewUndo(threads, params),
  "rewind/undo": async (threads, params) => (await rewind()).undo(threads, params),
  "rewind/export": async (threads, params) => (await rewind()).exportPoint(threads, params),
};

export function createAgent(host: Host, frontEnd: FrontEnd): Agent {
  const threads = new Threads(host, frontEnd);
  sweepTemporaryFiles(host.codexHome);
  // Taken now, since an update may replace it before the first thread starts. A command reports what fails here.
  Promise.try(bwrapProgram, host).catch(() => {});
  return {
    request: async <M extends keyof Requests>(method: M, params: Requests[M]["params"]) => {
      // A client of another version may ask over the wire.
      if (!Object.hasOwn(HANDLERS, method)) throw new UserError(`This version of codEx has no request ${method}.`);
      return ((await HANDLERS[method](threads, params)) ?? null) as Requests[M]["result"];
    },
    close: () => threads.closeAll(),
  };
}
