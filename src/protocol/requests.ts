// Every request that a front end can make of the agent. The types of `Agent.request`, the checks on what arrives over a
// socket, and the server's generated schema all come from this table.

import * as v from "valibot";
import * as account from "./account.ts";
import * as extensions from "./extensions.ts";
import { flag, integer, jsonObject, number, OfThread, positive, text, texts } from "./fields.ts";
import { ImportChoice, ImportOutcome, ImportPreview, ImportRecord, ImportSearch } from "./import.ts";
import { OutsideOutput, Turn, UserInput } from "./items.ts";
import { McpServerDetails, McpServerStatus } from "./mcp.ts";
import * as organizing from "./organizing.ts";
import { OutputChunk, ProgramRequest, TerminalSize } from "./programs.ts";
import { Consent, RestoreChoice, RewindPlace, RewindPoint, RewindPreview, RewindResult } from "./rewind.ts";
import { CollaborationMode, ConfigEdit, ConfigRequest, ConfigView } from "./settings.ts";
import {
  ContextUsage,
  Goal,
  GoalChange,
  Occurrence,
  QueuedMessage,
  ThreadChoice,
  ThreadInfo,
  ThreadOptions,
  ThreadPage,
  ThreadQuery,
  ThreadSummary,
} from "./threads.ts";
import * as workspace from "./workspace.ts";

function request<const Entries extends v.ObjectEntries, Result extends v.GenericSchema>(
  params: Entries,
  result: Result,
) {
  return { params: v.object(params), result, isCodexShaped: false };
}

/** Codex has this request in the same shape, so the server offers it to every client without an adapter. */
function asInCodex<Entry extends { isCodexShaped: boolean }>(entry: Entry): Entry {
  return { ...entry, isCodexShaped: true };
}

const nothing = v.null();
const Configured = { config: ConfigRequest };
const Input = { input: v.array(UserInput) };
/** `toolOutput` takes the place of the person's `input`, which must then be empty. */
const Message = { ...Input, toolOutput: v.optional(OutsideOutput) };
const Warned = v.object({ warnings: texts });
const Begun = v.object({ turnId: text });
const OneProject = v.object({ project: organizing.Project });
const Opening = { ...ThreadOptions.entries, thread: ThreadChoice };
const OfProgram = { programId: text };
const OfQueued = { ...OfThread, queuedSubmissionId: text };
const Place = RewindPlace.entries;
const WithDiff = { diff: v.optional(flag) };

export const REQUESTS = {
  "thread/start": request(ThreadOptions.entries, ThreadInfo),
  "thread/resume": request(Opening, ThreadInfo),
  /** A loaded thread is forked as it stands, even in mid-turn. A `side` fork is ephemeral, with an empty transcript. */
  "thread/fork": request({ ...Opening, side: v.optional(flag) }, ThreadInfo),
  "thread/info": request(OfThread, ThreadInfo),
  /** For this and the next, the thread may also be one that is only stored. */
  "thread/turns/ids": request(OfThread, v.array(text)),
  /** Without `turnIds`, the answer is every turn. */
  "thread/turns/list": request({ ...OfThread, turnIds: v.optional(v.array(text)) }, v.array(Turn)),
  /** `config` is a change, which holds from the next turn on. The files are read again, even without one. */
  "thread/settings/update": request(
    { ...OfThread, config: v.optional(ConfigRequest), mode: v.optional(CollaborationMode) },
    ThreadInfo,
  ),
  /** This interrupts the thread's turn, ends its commands and unloads it. */
  "thread/unsubscribe": request(OfThread, nothing),
  /** This does what `--add-dir` does, from the next turn on. A relative path starts at the thread's folder. */
  "thread/addDir": request({ ...OfThread, path: text }, v.object({ info: ThreadInfo, folder: text, isWritable: flag })),
  "thread/context/read": request(OfThread, ContextUsage),
  /** The result is the first line that `tui.status_line_command` prints. */
  "thread/statusCommand/run": request(OfThread, text),
  /** Compaction runs as a turn of its own. */
  "thread/compact/start": request(OfThread, Begun),
  /** The model sums the thread up, in a request of its own that adds nothing to the thread. */
  "thread/recap": request(OfThread, v.object({ summary: text, nextAction: v.nullable(text) })),
  /** The person's own command runs outside the sandbox, as an item of the running turn or else as a turn of its own. */
  "thread/shellCommand": request({ ...OfThread, command: text }, Begun),
  /** The items, in the Responses API's shapes, join the model's history without a turn, and the person does not see them. */
  "thread/inject_items": asInCodex(request({ ...OfThread, items: v.array(jsonObject) }, nothing)),
  "thread/backgroundTerminals/list": request(OfThread, v.array(workspace.BackgroundCommand)),
  /** This opens a port of a background command on the machine's loopback, for as long as the command runs. */
  "thread/backgroundTerminals/openPort": request({ ...OfThread, id: integer, port: integer }, v.object({ url: text })),
  /** The answer is false if the command is not running. */
  "thread/backgroundTerminals/terminate": request({ ...OfThread, id: number }, flag),
  /** This stops every background command. */
  "thread/backgroundTerminals/clean": asInCodex(request(OfThread, nothing)),

  /** A disabled thread is never summed up for memories, and loses the summary that it has. */
  "thread/memoryMode/set": asInCodex(request({ ...OfThread, mode: v.picklist(["enabled", "disabled"]) }, nothing)),
  "thread/memory/read": asInCodex(request(OfThread, v.object({ summary: v.nullable(text) }))),
  /** This deletes every memory, and keeps the threads that have begun so far out of later ones. */
  "memory/reset": asInCodex(request({}, nothing)),
  "memory/settings/read": request(
    OfThread,
    v.object({ enabled: flag, use: flag, generate: flag, folder: text, failure: v.nullable(text) }),
  ),

  "thread/goal/get": asInCodex(request(OfThread, v.object({ goal: v.nullable(Goal) }))),
  /** An objective for a thread whose goal is complete, or that has none, begins a new goal. */
  "thread/goal/set": asInCodex(request({ ...OfThread, ...GoalChange.entries }, v.object({ goal: Goal }))),
  "thread/goal/clear": asInCodex(request(OfThread, v.object({ cleared: flag }))),
  /** A review runs as a turn of its own, whose last message is the verdict. */
  "review/start": request({ ...OfThread, target: workspace.ReviewTarget }, Begun),
  "review/choices": request(OfThread, workspace.ReviewChoices),

  "thread/list": request(ThreadQuery.entries, ThreadPage),
  /** `searchTerm` is sought in every message. A page may be short, or even empty, and still have a next one. */
  "thread/search": request(
    { ...ThreadQuery.entries, searchTerm: text },
    v.object({ data: v.array(v.object({ thread: ThreadSummary, snippet: text })), nextCursor: v.nullable(text) }),
  ),
  /** The matches are in the order of the transcript, from the one at `start` on. */
  "thread/occurrences": request(
    { ...OfThread, searchTerm: text, start: integer, limit: positive },
    v.array(Occurrence),
  ),
  /** The thread is a stored one, and need not be loaded. `cwd` is where "here" is. */
  "thread/read": request(
    { thread: ThreadChoice, cwd: v.optional(text), includeTurns: v.optional(flag) },
    v.object({ ...ThreadSummary.entries, turns: v.array(Turn) }),
  ),
  /** For this and the next two, a warning says that Codex's index could not be told. */
  "thread/name/set": request({ ...OfThread, name: text }, Warned),
  /** A loaded thread is unloaded first, as it is by `thread/delete`. */
  "thread/archive": request(OfThread, Warned),
  "thread/unarchive": request(OfThread, Warned),
  /** A warning names a place where the thread's text may remain. */
  "thread/delete": request(OfThread, Warned),

  /** The answer has an entry for each thread that has any metadata. */
  "thread/metadata/read": request({}, v.record(text, organizing.ThreadMetadata)),
  "thread/metadata/update": request({ ...OfThread, ...organizing.MetadataChange.entries }, nothing),
  "thread/section/move": asInCodex(
    request({ ...OfThread, sectionId: v.nullable(text), beforeThreadId: v.nullish(text) }, nothing),
  ),
  "threadSection/list": request({}, v.array(organizing.Section)),
  "threadSection/create": asInCodex(request(organizing.SectionFields, v.object({ section: organizing.Section }))),
  /** An `appearance` that is absent stays as it is. */
  "threadSection/update": asInCodex(
    request({ sectionId: text, ...organizing.SectionFields }, v.object({ section: organizing.Section })),
  ),
  /** Its threads stay, as do those of a deleted project. */
  "threadSection/delete": asInCodex(request({ sectionId: text }, nothing)),
  "project/list": request({}, v.array(organizing.Project)),
  "project/read": asInCodex(request({ projectId: text }, OneProject)),
  /** A second request with the same `idempotencyKey` gives the first one's project. */
  "project/create": asInCodex(request(organizing.NewProject, OneProject)),
  "project/import": asInCodex(request({ ...organizing.NewProject, threads: v.nullish(texts) }, OneProject)),
  "project/update": asInCodex(request({ projectId: text, ...organizing.ProjectChange }, OneProject)),
  "project/move": asInCodex(request({ projectId: text, beforeProjectId: v.nullish(text) }, nothing)),
  "project/delete": asInCodex(request({ projectId: text }, nothing)),
  "thread/attachment/list": request(OfThread, v.array(organizing.Attachment)),
  /** An attachment that is already there stays as it is. */
  "thread/attachment/add": asInCodex(
    request(
      { ...OfThread, ...organizing.AttachmentKey, payload: organizing.AttachmentPayload },
      v.object({ attachment: organizing.Attachment, outcome: v.picklist(["created", "existing"]) }),
    ),
  ),
  "thread/attachment/remove": asInCodex(request({ ...OfThread, ...organizing.AttachmentKey }, nothing)),
  "thread/attachmentOwner/list": request(organizing.AttachmentKey, v.array(v.object({ ...OfThread, archived: flag }))),

  /** The answer comes once the turn has begun, and `turn/completed` tells how it ended. `serviceTier` holds for this turn alone. */
  "turn/start": request(
    { ...OfThread, ...Message, outputSchema: v.optional(jsonObject), serviceTier: v.optional(text) },
    Begun,
  ),
  /**
   * Steers are taken in after the running turn's current step, in order, and each then completes as a `userMessage`
   * item. Any that the turn never takes in come back with `turn/completed`. The id is null if no turn is running.
   */
  "turn/steer": request({ ...OfThread, ...Message }, v.object({ turnId: v.nullable(text) })),
  "turn/interrupt": request(OfThread, nothing),
  /** The message is stored, and runs as a turn once the thread is loaded and idle, in this process or another. */
  "thread/queue/add": request(
    { idOrName: text, ...Input, clientUserMessageId: v.optional(text) },
    v.object({ id: text, ...OfThread }),
  ),
  /** The next to run comes first. */
  "thread/queue/list": request(OfThread, v.array(QueuedMessage)),
  "thread/queue/update": request({ ...OfQueued, ...Input }, QueuedMessage),
  "thread/queue/delete": asInCodex(request(OfQueued, v.object({ deleted: flag }))),
  /** Each queued message must be named once. */
  "thread/queue/reorder": asInCodex(request({ ...OfThread, queuedSubmissionIds: texts }, nothing)),
  /** This runs the named message now, or else the first. */
  "thread/queue/start": request({ ...OfThread, queuedSubmissionId: v.optional(text) }, Begun),

  "config/read": request(Configured, ConfigView),
  /** This fails if the configuration cannot be loaded. */
  "config/check": request(Configured, nothing),
  /** The values are as written, secrets and all: of every layer together, of the user's file, and of requirements.toml. */
  "config/values": request(
    Configured,
    v.object({ merged: jsonObject, user: jsonObject, required: v.nullable(jsonObject) }),
  ),
  /** All the edits are made or none. Loaded threads see them after `thread/settings/update`. */
  "config/batchWrite": request({ edits: v.array(ConfigEdit) }, nothing),
  /** This trusts the folder's project. Only a person's answer may lead here. */
  "config/trust": request(Configured, nothing),
  /** These hold for every thread of this agent, loaded or yet to come, and are not stored. */
  "config/defaults/update": request(v.pick(ConfigRequest, ["skillRoots", "featureDefaults"]).entries, nothing),
  /** A profile is not `allowed` if requirements.toml rules it out. */
  "permissionProfile/list": request(
    Configured,
    v.array(v.object({ id: text, description: v.nullable(text), allowed: flag })),
  ),
  "feature/defaults": request({}, v.record(text, flag)),
  "feature/list": request(Configured, v.record(text, flag)),
  /** The answer has the feature's current name. `hasEffect` is false for a feature that only Codex acts on. */
  "feature/write": request({ name: text, enabled: flag }, v.object({ name: text, hasEffect: flag })),
  /** With `served`, a provider other than OpenAI is asked for its own list, which takes longer than the catalogue. */
  "model/list": request({ ...Configured, served: v.optional(flag) }, v.array(account.ModelOffer)),
  "modelProvider/list": request(Configured, account.ProviderList),
  "model/providers": request(Configured, v.array(account.ProviderOffer)),
  "model/localServers": request(Configured, v.array(account.LocalServer)),
  /** The answer tells the person of a newer release. Nobody is asked unless `check_for_update_on_startup` is set. */
  "update/check": request(Configured, v.nullable(text)),

  /** This waits only for the server that is named as `awaited` to start. */
  "mcpServerStatus/list": request({ ...OfThread, awaited: v.optional(text) }, v.array(McpServerStatus)),
  /** This waits for the servers to start, and asks each for its resources if those are wanted. */
  "mcpServer/details": request({ ...OfThread, withResources: flag }, v.array(McpServerDetails)),
  /** These two are the front end's own calls, so nobody is asked and the model does not hear of them. */
  "mcpServer/tool/call": request(
    { ...OfThread, server: text, tool: text, arguments: v.nullish(jsonObject), _meta: v.nullish(jsonObject) },
    jsonObject,
  ),
  "mcpServer/resource/read": request({ ...OfThread, server: text, uri: text }, jsonObject),
  /** The settings are read again and failed servers retried. The answer comes once each has started or failed. */
  "config/mcpServer/reload": request(OfThread, nothing),
  /** The person agrees on the page that the answer names. */
  "mcpServer/login/start": request(
    { ...Configured, name: text, scopes: v.optional(texts), timeoutSecs: v.optional(positive) },
    v.object({ loginId: text, authorizationUrl: text }),
  ),
  /** The answer comes once the sign-in is stored. The request fails if the sign-in does. */
  "mcpServer/login/wait": request({ loginId: text }, nothing),

  "account/read": request(Configured, account.AccountStatus),
  "account/login/status": request(Configured, account.LoginStatus),
  /** The answer is false if a sign-in would end with this process. */
  "account/login/persists": request(Configured, flag),
  "account/login/start": request({ ...Configured, way: account.SignIn }, account.StartedSignIn),
  /** The answer comes once the sign-in is stored. The request fails if the sign-in does, or is cancelled. */
  "account/login/wait": request({ loginId: text }, nothing),
  "account/login/cancel": asInCodex(
    request({ loginId: text }, v.object({ status: v.picklist(["canceled", "notFound"]) })),
  ),
  "account/logout": request(Configured, account.SignedOut),
  "account/rateLimits/read": request(Configured, account.RateLimits),

  // Loaded threads see a change to these after `thread/settings/update`. `config/batchWrite` switches hooks and plugins.
  "skills/list": request(Configured, v.object({ skills: v.array(extensions.Skill), warnings: texts })),
  "skills/config/write": request({ ...Configured, name: text, path: text, enabled: flag }, nothing),
  "hooks/list": request(Configured, v.object({ hooks: v.array(extensions.Hook), warnings: texts })),
  "plugin/list": request(
    { ...Configured, marketplaceName: v.optional(text) },
    v.object({ plugins: v.array(extensions.PluginOffer), warnings: texts }),
  ),
  /** The marketplaces of the projects around `folders` are listed too, though nobody has added them. */
  "plugin/catalogs": request(
    { ...Configured, folders: texts },
    v.object({ catalogs: v.array(extensions.PluginCatalog), warnings: texts }),
  ),
  "plugin/catalog/read": request({ ...Configured, ...extensions.CatalogPlace }, extensions.PluginContents),
  "plugin/catalog/install": request({ ...Configured, ...extensions.CatalogPlace }, extensions.ListedPlugin),
  "plugin/install": request({ ...Configured, pluginId: text }, extensions.InstalledCopy),
  "plugin/uninstall": request({ pluginId: text }, extensions.PluginName),
  "marketplace/list": request(
    Configured,
    v.object({ marketplaces: v.array(extensions.ListedMarketplace), warnings: texts }),
  ),
  /** The answer is the path of the clone that was deleted, if there was one. */
  "marketplace/remove": request({ ...Configured, marketplaceName: text }, v.nullable(text)),
  "marketplace/add": request({ ...Configured, ...extensions.MarketplaceRequest.entries }, extensions.AddedMarketplace),
  /** Without a name, every Git marketplace is upgraded. */
  "marketplace/upgrade": request({ ...Configured, marketplaceName: v.optional(text) }, extensions.UpgradedMarketplaces),

  /** This finds what is new in Claude Code's files, and writes nothing. */
  "import/preview": request(ImportSearch.entries, ImportPreview),
  "import/run": request({ choices: v.array(ImportChoice) }, ImportOutcome),
  "import/history/list": request({}, v.array(ImportRecord)),
  "import/history/add": request(ImportRecord.entries, nothing),

  /** The best match comes first. An empty query lists the top of the folder. */
  /** If the folder has not been listed within `waitMs`, the answer is partial, and the caller asks again. */
  fuzzyFileSearch: request(
    { cwd: text, query: text, limit: v.optional(positive), waitMs: v.optional(positive) },
    v.object({ matches: v.array(workspace.FileMatch), isPartial: flag }),
  ),
  /** This gives the newest prompts of any thread, oldest first. For those before them, pass `earlier` as `before`. */
  "history/list": request(
    { before: v.optional(positive) },
    v.object({ prompts: texts, earlier: v.optional(positive), warnings: texts }),
  ),
  "history/append": request({ ...OfThread, text }, nothing),
  /** The list is empty where no worktree can be made. */
  "worktree/list": request(Configured, v.array(workspace.Worktree)),
  "worktree/create": request(Configured, workspace.NewWorktree),
  /** The answer is null outside a Git repository. */
  "diff/uncommitted": request(OfThread, v.nullable(workspace.UncommittedChanges)),
  /** This counts what the branch has committed since it left the default one, if there is such a branch. */
  "diff/branch": request(OfThread, v.nullable(workspace.LineCounts)),
  /** The diff holds all that has changed since the newest commit that a remote has too. */
  "diff/toRemote": request(OfThread, v.object({ sha: text, diff: text })),
  /** The diff holds the last turn's changes that have not been taken back. `number` is the turn's rewind point. */
  "diff/lastTurn": request(OfThread, v.nullable(v.object({ number: integer, diff: text }))),

  /** The answer comes once the program has begun. It must then be read to its end. */
  "program/start": request({ ...Configured, ...ProgramRequest.entries }, v.object(OfProgram)),
  /** This waits for output or the exit. The last answer has the `exitCode`. */
  "program/read": request(OfProgram, v.object({ chunks: v.array(OutputChunk), exitCode: v.nullable(number) })),
  "program/write": request({ ...OfProgram, deltaBase64: text, closeStdin: flag }, nothing),
  "program/resize": request({ ...OfProgram, size: TerminalSize }, nothing),
  "program/kill": request(OfProgram, nothing),

  /** The points that have a snapshot are listed, oldest first. */
  "rewind/list": request({ ...Place, everyThread: v.optional(flag), steps: v.optional(flag) }, v.array(RewindPoint)),
  /** Starts the folder's first snapshot, which a turn is expected to need soon. It answers at once. */
  "rewind/prepare": request(OfThread, nothing),
  "rewind/preview": request({ ...Place, ...RestoreChoice.entries, ...WithDiff }, RewindPreview),
  "rewind/restore": request({ ...Place, ...RestoreChoice.entries, ...Consent.entries }, RewindResult),
  /** The answer is null if there is nothing to undo. Without a thread, the undo is of the workspace's last restore. */
  "rewind/undo/preview": request({ ...Place, ...WithDiff }, v.nullable(RewindPreview)),
  "rewind/undo": request({ ...Place, ...Consent.entries }, RewindResult),
  "rewind/export": request({ ...Place, number: integer, folder: text }, nothing),
};

export type RequestName = keyof typeof REQUESTS;
export type Params<Name extends RequestName> = v.InferOutput<(typeof REQUESTS)[Name]["params"]>;
export type Result<Name extends RequestName> = v.InferOutput<(typeof REQUESTS)[Name]["result"]>;
