// One handler for each request in `protocol/requests.ts`. Code that not every run needs is loaded on first use.
import { ignoredKeys } from "../config/ignored-keys.ts";
import { loadConfig } from "../config/load.ts";
import { dottedKey } from "../config/table.ts";
import type { Host } from "../host/host.ts";
import { lazy } from "../host/lazy.ts";
import type { Caller, FrontEnd } from "../protocol/agent.ts";
import type { Params, RequestName, Result } from "../protocol/requests.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import type { ThreadInfo } from "../protocol/threads.ts";
import type { Thread } from "./thread/thread.ts";
import type { Threads } from "./thread/threads.ts";

/** A handler whose request has no result returns nothing, and the answer is `null`. */
type Answer<Name extends RequestName> =
  Result<Name> extends null ? undefined | Promise<void> : Result<Name> | Promise<Result<Name>>;
export type Handlers = { [Name in RequestName]: (params: Params<Name>, caller: Caller) => Answer<Name> };

const configRequests = () => import("./requests/config.ts");
const diffs = () => import("../workspace/diffs.ts");
const extensions = () => import("./requests/extensions.ts");
const features = () => import("./requests/features.ts");
const importHistory = () => import("../rollout/import-history.ts");
const pluginCatalogs = () => import("./requests/plugin-catalogs.ts");
const threadSearch = () => import("./requests/thread-search.ts");
const goals = () => import("./goals/continuation.ts");
const importer = () => import("../extensions/import/import.ts");
const marketplaces = () => import("../extensions/plugins/marketplaces.ts");
const memories = () => import("./memories/requests.ts");
const plugins = () => import("../extensions/plugins/install.ts");
const promptHistory = () => import("./requests/prompt-history.ts");
const providers = () => import("./requests/providers.ts");
const worktrees = () => import("../workspace/worktrees.ts");

/** The requests about settings, sign-in and extensions, which need none of the code that runs threads. */
export function threadlessHandlers(host: Host, emit: FrontEnd["onEvent"], closing: AbortSignal) {
  const load = (request: ConfigRequest) => loadConfig(host, request);
  const account = lazy(async () => new (await import("./requests/account.ts")).Account(host, emit, closing));

  return {
    "config/read": async ({ config }) => (await configRequests()).readConfig(load(config)),
    "config/check": ({ config }) => void load(config),
    "config/values": async ({ config }) => (await configRequests()).readValues(host, load(config)),
    "config/batchWrite": async ({ edits }) => (await configRequests()).writeConfig(host, edits),
    "config/trust": async ({ config }) => (await configRequests()).trust(host, load(config)),
    "permissionProfile/list": async ({ config }) => (await configRequests()).listProfiles(host, config),
    "feature/defaults": async () => (await features()).featureDefaults(),
    "feature/list": ({ config }) => load(config).features,
    "feature/write": async ({ name, enabled }) => (await features()).writeFeature(host, name, enabled),
    "model/list": async ({ config, served }, caller) =>
      (await providers()).listModels(host, load(config), caller, served),
    "modelProvider/list": async ({ config }, caller) =>
      (await providers()).configuredProviders(host, load(config), caller),
    "model/providers": async ({ config }, caller) => (await providers()).listProviders(host, config, caller),
    "model/localServers": async ({ config }) =>
      (await import("../model/local/servers.ts")).runningServers(load(config).settings, host),
    "update/check": async ({ config }) => (await configRequests()).checkForUpdate(host, load(config)),

    "account/read": async ({ config }, caller) => (await account()).read(config, caller),
    "account/login/status": async ({ config }, caller) => (await account()).loginStatus(config, caller),
    "account/login/persists": ({ config }) => load(config).settings.cli_auth_credentials_store !== "ephemeral",
    "account/login/start": async ({ config, way }, caller) => (await account()).signIn(config, caller, way),
    "account/login/wait": async ({ loginId }) => (await account()).waitForSignIn(loginId),
    "account/login/cancel": async ({ loginId }) => (await account()).cancelSignIn(loginId),
    "account/logout": async ({ config }, caller) => (await account()).signOut(config, caller),
    "account/rateLimits/read": async ({ config }, caller) => (await account()).rateLimits(config, caller),

    "skills/list": async ({ config }) => (await extensions()).listSkills(host, load(config)),
    "skills/config/write": async (params) => (await extensions()).switchSkill(host, params),
    "hooks/list": async ({ config }) => (await extensions()).listHooks(host, load(config)),
    "plugin/list": async ({ config, marketplaceName }) =>
      (await extensions()).listPlugins(host, load(config), marketplaceName),
    "plugin/catalogs": async ({ config, folders }) =>
      (await pluginCatalogs()).listCatalogs(host, load(config), folders),
    "plugin/catalog/read": async (params) => (await pluginCatalogs()).readPlugin(host, params),
    "plugin/catalog/install": async (params) => (await pluginCatalogs()).installFromCatalog(host, params),
    "plugin/install": async ({ config, pluginId }) => (await plugins()).installPlugin(host, load(config), pluginId),
    "plugin/uninstall": async ({ pluginId }) => (await plugins()).uninstallPlugin(host, pluginId),
    "marketplace/list": async ({ config }) => (await extensions()).listMarketplaces(host, load(config)),
    "marketplace/remove": async ({ config, marketplaceName }) =>
      (await marketplaces()).removeMarketplace(host, load(config), marketplaceName),
    "marketplace/add": async (params) => (await marketplaces()).addMarketplace(host, load(params.config), params),
    "marketplace/upgrade": async ({ config, marketplaceName }) =>
      (await marketplaces()).upgradeMarketplaces(host, load(config), marketplaceName),
  } satisfies Partial<Handlers>;
}

export function createHandlers(
  host: Host,
  frontEnd: FrontEnd,
  threads: Threads,
  closing: AbortSignal,
): Omit<Handlers, "config/defaults/update"> {
  const emit: FrontEnd["onEvent"] = (event) => frontEnd.onEvent(event);
  const thread = ({ threadId }: { threadId: string }) => threads.get(threadId);
  const git = async (params: { threadId: string }) => thread(params).git();
  const stored = lazy(async () => new (await import("./requests/stored-threads.ts")).StoredThreads(host, threads));
  const transcript = async ({ threadId }: { threadId: string }) =>
    threads.find(threadId)?.transcript() ?? (await stored()).transcript(threadId);
  const rewind = lazy(async () => new (await import("./requests/rewind.ts")).Rewinder(host, threads, emit));
  const mcpSignIns = lazy(async () => new (await import("./requests/mcp-sign-in.ts")).McpSignIns(host));
  const queues = lazy(async () => new (await import("./requests/queues.ts")).Queues(host, threads, emit));
  const organizer = lazy(
    async () => new (await import("./requests/organizer.ts")).Organizer(host.codexHome, threads, emit),
  );
  const attachments = lazy(
    async () => new (await import("./requests/attachments.ts")).Attachments(host.codexHome, threads, emit),
  );
  const programs = lazy(async () => new (await import("./requests/programs.ts")).FrontEndPrograms(host, closing));
  const fileSearch = lazy(async () => new (await import("../workspace/file-search.ts")).FileSearch(host));
  async function opened(loaded: Thread, { originator }: Caller): Promise<ThreadInfo> {
    const keys = ignoredKeys(loaded.settings.config).map(dottedKey);
    if (keys.length === 0) return loaded.info();
    const { ignoredSettingsNotice } = await import("./thread/ignored-settings.ts");
    return { ...loaded.info(), notice: ignoredSettingsNotice(host.codexHome, originator, keys) };
  }
  return {
    ...threadlessHandlers(host, emit, closing),
    "thread/start": async (params, caller) => opened(await threads.start(params, caller), caller),
    "thread/resume": async (params, caller) => opened(await threads.resume(params, caller), caller),
    "thread/fork": async (params, caller) =>
      opened(await threads[params.side ? "startSide" : "fork"](params, caller), caller),
    "thread/info": (params) => thread(params).info(),
    "thread/turns/ids": async (params) => (await transcript(params)).turnIds,
    "thread/turns/list": async (params) => (await transcript(params)).turns(params.turnIds),
    "thread/settings/update": (params) => thread(params).update(params.config, params.mode),
    "thread/addDir": async (params) =>
      (await import("./requests/add-dir.ts")).addDir(host, thread(params), params.path),
    "thread/context/read": async (params) => (await import("./requests/context-usage.ts")).contextUsage(thread(params)),
    "thread/statusCommand/run": async (params) =>
      (await import("./requests/status-command.ts")).runStatusCommand(host, thread(params), closing),
    "thread/unsubscribe": ({ threadId }) => threads.close(threadId),
    "thread/compact/start": async (params) => ({ turnId: await thread(params).compact() }),
    "thread/recap": async (params) => (await import("./thread/recap.ts")).recap(thread(params), closing),
    "thread/shellCommand": async (params) => ({ turnId: await thread(params).runUserCommand(params.command) }),
    "thread/backgroundTerminals/list": (params) => thread(params).backgroundCommands(),
    "thread/backgroundTerminals/openPort": async (params) => ({ url: await thread(params).openPort(params) }),
    "thread/backgroundTerminals/terminate": (params) => thread(params).stopCommand(params.id),
    "thread/inject_items": async (params) => thread(params).inject(params.items),
    "thread/backgroundTerminals/clean": (params) => thread(params).stopCommands(),

    "thread/memoryMode/set": async (params) => (await memories()).setMemoryMode(host, threads, params),
    "thread/memory/read": async (params) => (await memories()).summaryFor(host, thread(params).settings.config),
    "memory/reset": async () => (await memories()).resetMemories(host, threads),
    "memory/settings/read": async (params) => (await memories()).memorySettings(host, thread(params).settings.config),

    "thread/goal/get": async (params) => ({ goal: (await thread(params).goals()).get() }),
    "thread/goal/set": async (params) => ({ goal: await (await goals()).setGoal(thread(params), params) }),
    "thread/goal/clear": async (params) => ({ cleared: (await thread(params).goals()).clear() }),
    "review/start": async (params) => (await import("./review/review.ts")).startReview(thread(params), params.target),
    "review/choices": async (params) => (await import("./review/targets.ts")).reviewChoices(await git(params)),

    "thread/list": async (query) => (await stored()).list(query),
    "thread/search": async (query) => (await threadSearch()).searchThreads(host.codexHome, await stored(), query),
    "thread/occurrences": async (params) => {
      const turns = (await transcript(params)).turns();
      return (await threadSearch())
        .occurrencesIn(turns, params.searchTerm)
        .drop(params.start)
        .take(params.limit)
        .toArray();
    },
    "thread/read": async (params) => (await stored()).read(params),
    "thread/name/set": async ({ threadId, name }) => (await stored()).rename(threadId, name),
    "thread/archive": async ({ threadId }) => (await stored()).setArchived(threadId, true),
    "thread/unarchive": async ({ threadId }) => (await stored()).setArchived(threadId, false),
    "thread/delete": async ({ threadId }) => (await stored()).delete(threadId),

    "thread/metadata/read": async () => (await organizer()).metadata(),
    "thread/metadata/update": async (params) => (await organizer()).updateMetadata(params),
    "thread/section/move": async (params) => (await organizer()).moveThread(params),
    "threadSection/list": async () => (await organizer()).sections(),
    "threadSection/create": async (params) => ({ section: await (await organizer()).createSection(params) }),
    "threadSection/update": async (params) => ({ section: await (await organizer()).updateSection(params) }),
    "threadSection/delete": async ({ sectionId }) => (await organizer()).deleteSection(sectionId),
    "project/list": async () => (await organizer()).projects(),
    "project/read": async ({ projectId }) => ({ project: (await organizer()).project(projectId) }),
    "project/create": async (params) => ({ project: await (await organizer()).createProject(params) }),
    "project/import": async (params) => ({ project: await (await organizer()).createProject(params) }),
    "project/update": async (params) => ({ project: await (await organizer()).updateProject(params) }),
    "project/move": async (params) => (await organizer()).moveProject(params),
    "project/delete": async ({ projectId }) => (await organizer()).deleteProject(projectId),
    "thread/attachment/list": async ({ threadId }) => (await attachments()).list(threadId),
    "thread/attachment/add": async (params) => (await attachments()).add(params),
    "thread/attachment/remove": async (params) => (await attachments()).remove(params),
    "thread/attachmentOwner/list": async (key) => (await attachments()).owners(key),

    "turn/start": async (params) => ({ turnId: await thread(params).startTurn(params) }),
    "turn/steer": async (params) => ({ turnId: await thread(params).steer(params) }),
    "turn/interrupt": (params) => thread(params).interrupt(),
    "thread/queue/add": async (params) => (await queues()).add(params),
    "thread/queue/list": async ({ threadId }) => (await queues()).list(threadId),
    "thread/queue/update": async (params) => (await queues()).update(params),
    "thread/queue/delete": async (params) => ({ deleted: (await queues()).delete(params) }),
    "thread/queue/reorder": async (params) => (await queues()).reorder(params),
    "thread/queue/start": async (params) => ({ turnId: await (await queues()).start(params) }),

    "mcpServerStatus/list": (params) => thread(params).mcp.status(params.awaited),
    "mcpServer/details": (params) => thread(params).mcp.details(params.withResources, closing),
    "mcpServer/tool/call": (params) => thread(params).mcp.callForFrontEnd(params, closing),
    "mcpServer/resource/read": (params) => thread(params).mcp.readResource(params, closing),
    "config/mcpServer/reload": (params) => thread(params).reloadMcpServers(),
    "mcpServer/login/start": async (params) => (await mcpSignIns()).start(params),
    "mcpServer/login/wait": async ({ loginId }) => (await mcpSignIns()).wait(loginId),

    "import/preview": async (search) => (await importer()).previewImport(host, search),
    "import/run": async ({ choices }) => (await importer()).runImport(host, choices),
    "import/history/list": async () => (await importHistory()).readImports(host.codexHome),
    "import/history/add": async (record) => (await importHistory()).recordImport(host.codexHome, record),

    fuzzyFileSearch: async (params) => (await fileSearch()).search(params),
    "history/list": async (params) => (await promptHistory()).listPrompts(host, params),
    "history/append": async (params) =>
      (await promptHistory()).appendPrompt(host, thread(params).settings.config, params),
    "worktree/list": async ({ config }) => (await worktrees()).listWorktrees(host, config),
    "worktree/create": async ({ config }) => (await worktrees()).createWorktree(host, config),
    "diff/uncommitted": async (params) => (await diffs()).uncommitted(await git(params)),
    "diff/branch": async (params) => (await diffs()).branchLines(await git(params)),
    "diff/toRemote": async (params) => (await diffs()).toRemote(await git(params)),
    "diff/lastTurn": async ({ threadId }) => (await rewind()).lastTurnDiff(threadId),

    "program/start": async (params) => (await programs()).start(params),
    "program/read": async ({ programId }) => (await programs()).read(programId),
    "program/write": async (params) => (await programs()).write(params),
    "program/resize": async (params) => (await programs()).resize(params),
    "program/kill": async ({ programId }) => (await programs()).kill(programId),

    "rewind/list": async (params) => (await rewind()).listPoints(params),
    "rewind/prepare": ({ threadId }) => threads.get(threadId).prepareSnapshot(),
    "rewind/preview": async (params) => (await rewind()).previewRestore(params),
    "rewind/restore": async (params) => (await rewind()).restore(params),
    "rewind/undo/preview": async (params) => (await rewind()).previewUndo(params),
    "rewind/undo": async (params) => (await rewind()).undo(params),
    "rewind/export": async (params) => (await rewind()).exportPoint(params),
  };
}
