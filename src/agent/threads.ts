// The threads that one agent has loaded.
import type { Config } from "../config/config.ts";
import { loadConfig } from "../config/load.ts";
import { UserError } from "../host/errors.ts";
import { currentBranch, findRepository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import type { FrontEnd, ThreadChoice, ThreadOptions } from "../protocol/agent.ts";
import { findThread } from "../rollout/find.ts";
import { type Origin, ThreadLog } from "../rollout/log.ts";
import { readThread } from "../rollout/read.ts";
import { prepare } from "./setup.ts";
import { inheritPoints } from "./snapshots.ts";
import { Thread } from "./thread.ts";

export class Threads {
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

  resume(choice: ThreadChoice, options: ThreadOptions): Promise<Thread> {
    const { codexHome } = this.host;
    return this.load(options, (config) => {
      const file = findThread(codexHome, choice, config.cwd);
      if (file.archived) throw new UserError(`Thread ${file.threadId} is archived. Unarchive it, or fork it.`);
      return ThreadLog.open(codexHome, file, options.ephemeral ?? false);
    });
  }

  async fork(choice: ThreadChoice, options: ThreadOptions): Promise<Thread> {
    const { codexHome } = this.host;
    const fork = await this.load(options, (config) => {
      const parent = readThread(codexHome, findThread(codexHome, choice, config.cwd));
      const log = ThreadLog.create(codexHome, this.origin(config, options), options.ephemeral ?? false, parent);
      // A fork is stored even if nothing is said in it.
      log.append();
      return log;
    });
    await inheritPoints(this.host, fork.setup.config, fork.log);
    return fork;
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.loaded.values().map((thread) => thread.close()));
    this.loaded.clear();
  }

  private async load(options: ThreadOptions, openLog: (config: Config) => ThreadLog): Promise<Thread> {
    const setup = await prepare(this.host, loadConfig(this.host, options.config), this.frontEnd);
    const log = openLog(setup.config);
    const { model } = log.conversation;
    if (model && model !== setup.model.slug) {
      log.warnings.push(`This thread last ran on ${model}, and now runs on ${setup.model.slug}.`);
    }
    const thread = new Thread(this.host, this.frontEnd, log, setup);
    this.loaded.set(log.meta.id, thread);
    return thread;
  }

  private origin({ cwd, settings }: Config, { threadSource }: ThreadOptions): Origin {
    const { originator, source } = this.frontEnd;
    const repository = findRepository(cwd);
    const git = repository && { branch: currentBranch(repository) };
    return { cwd, originator, source, thread_source: threadSource, model_provider: settings.model_provider, git };
  }
}
