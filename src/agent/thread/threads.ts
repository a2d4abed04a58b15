// The threads that one agent has loaded.
import type { Config } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import { currentBranch, findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { FrontEnd, ThreadChoice, ThreadOptions } from "../../protocol/agent.ts";
import { findThread } from "../../rollout/find.ts";
import { type Origin, type Parent, ThreadLog } from "../../rollout/log.ts";
import { nameFinder } from "../../rollout/names.ts";
import { readThread } from "../../rollout/read.ts";
import { kindOf } from "../../rollout/records.ts";
import { liveRecordsOf } from "../../rollout/turns.ts";
import sideNote from "../prompts/side.md" with { type: "text" };
import { inheritPoints } from "../turn/snapshots.ts";
import { prepare } from "./settings.ts";
import { Thread } from "./thread.ts";

const goals = () => import("../goals/continuation.ts");

export class Threads {
  /** Fires when the agent closes. */
  readonly closing = new AbortController();
  private readonly loaded = new Map<string, Thread>();

  constructor(
    readonly host: Host,
    readonly frontEnd: FrontEnd,
  ) {}

  find(id: string): Thread | undefined {
    return this.loaded.get(id);
  }

  get(id: string): Thread {
    const thread = this.find(id);
    if (!thread) throw new UserError(`Thread ${id} is not loaded. Resume it first.`);
    return thread;
  }

  start(options: ThreadOptions): Promise<Thread> {
    const { codexHome } = this.host;
    return this.load(options, (config) =>
      ThreadLog.create(codexHome, this.origin(config, options), options.ephemeral ?? false),
    );
  }

  async resume(choice: ThreadChoice, options: ThreadOptions): Promise<Thread> {
    const { codexHome } = this.host;
    const warnings: string[] = [];
    const thread = await this.load(options, (config) => {
      const file = findThread(codexHome, choice, config.cwd, warnings);
      if (this.find(file.threadId)) throw new UserError(`Thread ${file.threadId} is already open here.`);
      if (file.archived) throw new UserError(`Thread ${file.threadId} is archived. Unarchive it, or fork it.`);
      return ThreadLog.open(codexHome, file, options.ephemeral ?? false);
    });
    thread.log.warnings.push(...warnings);
    thread.name = nameFinder(codexHome)(thread.log.meta.id);
    return thread;
  }

  async fork(choice: ThreadChoice, options: ThreadOptions): Promise<Thread> {
    const { codexHome } = this.host;
    const fork = await this.load(options, (config) => {
      const parent = this.parent(choice, config);
      const log = ThreadLog.create(codexHome, this.origin(config, options), options.ephemeral ?? false, parent);
      // A fork is stored even if nothing is said in it.
      log.append();
      return log;
    });
    await inheritPoints(this.host, fork.setup.config, fork.log);
    return fork;
  }

  /** The model knows all that the parent did, and the person sees none of it. Nothing is stored. */
  startSide(choice: ThreadChoice, options: ThreadOptions): Promise<Thread> {
    return this.load(options, (config) => {
      const parent = this.parent(choice, config);
      const records = liveRecordsOf(parent.records).records.filter(
        (record) => !["event_msg", "goal"].includes(record.type) || kindOf(record) === "token_count",
      );
      const log = ThreadLog.create(this.host.codexHome, this.origin(config, options), true, { ...parent, records });
      log.remember(newMessage("developer", [textPart(sideNote.trim())]));
      return log;
    });
  }

  async close(id: string): Promise<void> {
    const thread = this.find(id);
    await thread?.close();
    if (this.find(id) === thread) this.loaded.delete(id);
  }

  async closeAll(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.loaded.values().map((thread) => thread.close()));
    this.loaded.clear();
  }

  private async load(options: ThreadOptions, openLog: (config: Config) => ThreadLog): Promise<Thread> {
    const setup = await prepare(this.host, this.frontEnd, options.config);
    const log = openLog(setup.config);
    const { model } = log.conversation;
    if (model && model !== setup.model.slug) {
      log.warnings.push(`This thread last ran on ${model}, and now runs on ${setup.model.slug}.`);
    }
    const thread = new Thread(this.host, this.frontEnd, log, setup, {
      teamOf: async (turn) => (await import("../subagents/handle.ts")).rootSeat(turn),
      ended: (turn, status) => {
        log.release();
        if (log.conversation.goal) void goals().then((it) => it.afterTurn(thread, turn, status));
      },
    });
    this.loaded.set(log.meta.id, thread);
    if (this.frontEnd.runsQueue && log.path) void import("./queue.ts").then((it) => it.followQueue(this, thread));
    return thread;
  }

  private parent(choice: ThreadChoice, { cwd }: Config): Parent {
    const { codexHome } = this.host;
    const loaded = "idOrName" in choice ? this.find(choice.idOrName)?.log : undefined;
    if (loaded) return { meta: loaded.meta, records: loaded.records, warnings: [] };
    const warnings: string[] = [];
    const stored = readThread(codexHome, findThread(codexHome, choice, cwd, warnings));
    return { ...stored, warnings: [...warnings, ...stored.warnings] };
  }

  private origin({ cwd, settings }: Config, { threadSource }: ThreadOptions): Origin {
    const { originator, source } = this.frontEnd;
    const repository = findRepository(cwd);
    const git = repository && { branch: currentBranch(repository) };
    return { cwd, originator, source, thread_source: threadSource, model_provider: settings.model_provider, git };
  }
}
