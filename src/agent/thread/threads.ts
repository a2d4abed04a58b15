// The threads that one agent has loaded.

import type { Config } from "../../config/config.ts";
import { ThreadNotFound, UserError } from "../../host/errors.ts";
import { currentBranch, findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { lazy } from "../../host/lazy.ts";
import { newMessage } from "../../model/history.ts";
import type { Caller, FrontEnd } from "../../protocol/agent.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ThreadChoice, ThreadOptions } from "../../protocol/threads.ts";
import { sideConversationRecords } from "../../rollout/conversation.ts";
import { rolloutFiles } from "../../rollout/files.ts";
import { findThread } from "../../rollout/find.ts";
import { type Origin, type Parent, ThreadLog } from "../../rollout/log.ts";
import { nameFinder, nameOfFork, storeName } from "../../rollout/names.ts";
import { readThread } from "../../rollout/read.ts";
import { MemoryWriter } from "../memories/background.ts";
import sideNote from "../prompts/side.md" with { type: "text" };
import { ThreadServices } from "./services.ts";
import { loadSettings } from "./settings.ts";
import { inheritPoints } from "./snapshots.ts";
import { Thread } from "./thread.ts";

const goals = () => import("../goals/continuation.ts");

type Opening = ThreadOptions & { thread: ThreadChoice };

export class Threads {
  readonly memoryWriter: MemoryWriter;
  private readonly loaded = new Map<string, Thread>();

  constructor(
    private readonly host: Host,
    private readonly frontEnd: FrontEnd,
  ) {
    this.memoryWriter = new MemoryWriter(host);
  }

  find(id: string): Thread | undefined {
    return this.loaded.get(id);
  }

  get(id: string): Thread {
    const thread = this.find(id);
    if (!thread) throw new ThreadNotFound(`Thread ${id} is not loaded. Resume it first.`);
    return thread;
  }

  /** Whatever is stored about a thread goes when its rollout does, so a new thread gets its rollout now. */
  requireStored(...ids: string[]): void {
    const stored = lazy(() => new Set(rolloutFiles(this.host.codexHome).map(({ threadId }) => threadId)));
    for (const id of ids) {
      const log = this.find(id)?.log;
      if (log && !log.path) throw new UserError(`Thread ${id} is ephemeral, so nothing is stored about it.`);
      if (log) log.append();
      else if (!stored().has(id)) throw new ThreadNotFound(`No stored thread has the id ${id}.`);
    }
  }

  start(options: ThreadOptions, caller: Caller): Promise<Thread> {
    const { codexHome } = this.host;
    return this.load(options, caller, (config) =>
      ThreadLog.create(codexHome, this.origin(config, options, caller), options.ephemeral ?? false),
    );
  }

  async resume({ thread: choice, ...options }: Opening, caller: Caller): Promise<Thread> {
    const { codexHome } = this.host;
    const warnings: string[] = [];
    const thread = await this.load(options, caller, (config) => {
      const file = findThread(codexHome, choice, config.cwd, warnings);
      if (this.find(file.threadId)) throw new UserError(`Thread ${file.threadId} is already open here.`);
      if (file.archived) throw new UserError(`Thread ${file.threadId} is archived. Unarchive it, or fork it.`);
      return ThreadLog.open(codexHome, file, options.ephemeral ?? false);
    });
    thread.log.warnings.push(...warnings);
    thread.name = nameFinder(codexHome)(thread.log.meta.id);
    return thread;
  }

  async fork({ thread: choice, ...options }: Opening, caller: Caller): Promise<Thread> {
    const { codexHome } = this.host;
    const fork = await this.load(options, caller, (config) => {
      const parent = this.parent(choice, config);
      return ThreadLog.create(codexHome, this.origin(config, options, caller), options.ephemeral ?? false, parent);
    });
    const { path, meta } = fork.log;
    fork.name = nameOfFork(nameFinder(codexHome)(meta.forked_from_id ?? meta.id));
    if (fork.name && path) await storeName(this.host, [], fork.id, fork.name);
    await inheritPoints(this.host, fork.settings.config, fork.log);
    return fork;
  }

  /** The model knows all that the parent did, and the person sees none of it. Nothing is stored. */
  startSide({ thread: choice, ...options }: Opening, caller: Caller): Promise<Thread> {
    return this.load(options, caller, (config) => {
      const parent = this.parent(choice, config);
      const records = sideConversationRecords(parent.records);
      const log = ThreadLog.create(this.host.codexHome, this.origin(config, options, caller), true, {
        ...parent,
        records,
      });
      log.remember(newMessage("developer", sideNote.trim()));
      return log;
    });
  }

  async close(id: string): Promise<void> {
    const thread = this.find(id);
    await thread?.close();
    if (this.find(id) === thread) this.loaded.delete(id);
  }

  /** A thread whose files have gone bad meanwhile keeps its settings. */
  async updateAll(change: ConfigRequest): Promise<void> {
    await Promise.allSettled(this.loaded.values().map((thread) => thread.update(change)));
  }

  async closeAll(): Promise<void> {
    this.memoryWriter.stop();
    await Promise.all(this.loaded.values().map((thread) => thread.close()));
    this.loaded.clear();
  }

  private async load(options: ThreadOptions, caller: Caller, openLog: (config: Config) => ThreadLog): Promise<Thread> {
    const { host, frontEnd } = this;
    const settings = await loadSettings(host, caller, options.config);
    const log = openLog(settings.config);
    const { model } = log.conversation;
    if (model && model !== settings.model.slug) {
      log.warnings.push(`This thread last ran on ${model}, and now runs on ${settings.model.slug}.`);
    }
    const unstoredSubAgents = new Map<string, ThreadLog>();
    const thread = new Thread(new ThreadServices(host, frontEnd, log, settings), settings, {
      teamOf: async (parent) => (await import("../subagents/handle.ts")).rootHandle(parent, unstoredSubAgents),
      onTurnStart: () => this.memoryWriter.beforeTurn(),
      onTurnEnd: (turn, status) => {
        log.release();
        if (status === "completed" && frontEnd.source !== "exec") this.memoryWriter.afterTurn(thread);
        if (log.conversation.goal)
          void goals().then((it) => it.afterTurn(thread, turn, status, frontEnd.source !== "exec"));
      },
    });
    this.loaded.set(thread.id, thread);
    const isLoaded = () => this.find(thread.id) === thread;
    if (frontEnd.runsQueue && log.path)
      void import("./queue.ts").then((it) => it.followQueue(host.codexHome, thread, isLoaded));
    return thread;
  }

  private parent(choice: ThreadChoice, { cwd }: Config): Parent {
    const { codexHome } = this.host;
    const loaded = "idOrName" in choice ? this.find(choice.idOrName)?.log : undefined;
    if (loaded) return { meta: loaded.meta, records: loaded.records, warnings: [] };
    const warnings: string[] = [];
    const stored = readThread(codexHome, findThread(codexHome, choice, cwd, warnings));
    stored.warnings.unshift(...warnings);
    return stored;
  }

  private origin({ cwd, settings }: Config, { threadSource }: ThreadOptions, { originator }: Caller): Origin {
    const { source } = this.frontEnd;
    const repository = findRepository(cwd);
    const git = repository && { branch: currentBranch(repository) };
    const memory_mode = settings.memories.generate_memories ? undefined : "disabled";
    const { model_provider } = settings;
    return { cwd, originator, source, thread_source: threadSource, model_provider, git, memory_mode };
  }
}
