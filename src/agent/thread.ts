// A loaded thread. It runs one turn at a time, and owns the processes that its turns start.
import { UserError } from "../host/errors.ts";
import { currentBranch, findRepository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import { usableContext } from "../model/catalog.ts";
import { credentialVariables } from "../model/providers.ts";
import { reasoningEffort, serviceTier } from "../model/responses-request.ts";
import type { FrontEnd, ThreadInfo } from "../protocol/agent.ts";
import type { JsonObject } from "../protocol/history.ts";
import type { Turn as TranscriptTurn, UserInput } from "../protocol/items.ts";
import { threadNames } from "../rollout/files.ts";
import type { ThreadLog } from "../rollout/log.ts";
import { transcriptOf } from "../rollout/transcript.ts";
import { Shells } from "../shell/terminals.ts";
import { CodeMode } from "../tools/code-mode/code-mode.ts";
import { readSubmission } from "./input.ts";
import { runTurn } from "./loop.ts";
import type { Setup } from "./setup.ts";
import { Turn, type Workbench } from "./turn.ts";

export class Thread {
  private readonly bench: Workbench;
  private running: { turn: Turn; done: Promise<void> } | undefined;
  private hold: Promise<void> | undefined;

  constructor(
    host: Host,
    frontEnd: FrontEnd,
    log: ThreadLog,
    readonly setup: Setup,
  ) {
    const withheld = credentialVariables(setup.config.settings);
    const shells = new Shells(host, setup.config, { threadId: log.meta.id, withheld });
    this.bench = {
      host,
      frontEnd,
      log,
      shells,
      codeMode: new CodeMode(host),
      approved: new Set(),
      uncapturable: new Set(),
    };
  }

  get log(): ThreadLog {
    return this.bench.log;
  }

  get shells(): Shells {
    return this.bench.shells;
  }

  /** New turns wait until the result is disposed of. */
  holdIdle(): Disposable {
    if (this.running || this.hold) throw new UserError("The thread is busy. Try again when its turn has ended.");
    const { promise, resolve } = Promise.withResolvers<void>();
    this.hold = promise;
    return {
      [Symbol.dispose]: () => {
        this.hold = undefined;
        resolve();
      },
    };
  }

  info(): ThreadInfo {
    const { log } = this.bench;
    const { config, model, client, guard, warnings } = this.setup;
    const { hide_agent_reasoning: hide, show_raw_agent_reasoning: raw } = config.settings;
    const repository = findRepository(config.cwd);
    return {
      id: log.meta.id,
      path: log.path,
      forkedFromId: log.meta.forked_from_id ?? null,
      name: threadNames(this.bench.host.codexHome).get(log.meta.id) ?? null,
      cwd: config.cwd,
      projectRoot: config.projectRoot,
      branch: (repository && currentBranch(repository)) ?? null,
      mode: "default",
      model: model.slug,
      modelDisplayName: model.display_name ?? model.slug,
      serviceTier: serviceTier(model, config) ?? null,
      contextWindow: usableContext(model),
      instructionFiles: this.setup.instructionFiles,
      modelProvider: client.provider.id,
      reasoningEffort: reasoningEffort(model, config) ?? null,
      approvalPolicy: config.approvalPolicy,
      permissionProfile: config.permissionProfile,
      writableRoots: guard.sandbox.writableRoots,
      networkAccess: guard.sandbox.network,
      showReasoning: hide ? "none" : raw ? "raw" : "summary",
      usage: log.conversation.usage,
      warnings: [...warnings, ...log.warnings],
    };
  }

  transcript(): TranscriptTurn[] {
    return transcriptOf(this.bench.log.records, this.running?.turn.id);
  }

  async startTurn(input: UserInput[], outputSchema?: JsonObject): Promise<string> {
    const submission = await readSubmission(input, this.setup.config.cwd);
    while (this.hold) await this.hold;
    if (this.running) throw new UserError("A turn is already running in this thread.");
    const turn = new Turn(this.bench, this.setup, outputSchema);
    turn.report({ type: "turn/started" });
    const done = runTurn(turn, submission).then((ending) => {
      this.running = undefined;
      turn.report({ type: "turn/completed", ...ending });
    });
    this.running = { turn, done };
    return turn.id;
  }

  /** Resolves once the turn has ended. */
  async interrupt(): Promise<void> {
    this.running?.turn.stop();
    await this.running?.done;
  }

  async close(): Promise<void> {
    await this.interrupt();
    await this.hold;
    this.bench.codeMode.close();
    await this.bench.shells.close();
    this.bench.log.close();
  }
}
