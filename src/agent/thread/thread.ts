// A loaded thread. It runs one turn at a time, and owns the processes that its turns start.

import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { FrontEnd, ThreadInfo } from "../../protocol/agent.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Turn as TranscriptTurn, UserInput } from "../../protocol/items.ts";
import type { CollaborationMode, ConfigRequest } from "../../protocol/settings.ts";
import type { BackgroundCommand } from "../../protocol/workspace.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { storeName, tidyName } from "../../rollout/names.ts";
import { transcriptOf } from "../../rollout/transcript.ts";
import { Shells } from "../../shell/terminals.ts";
import { CodeMode } from "../../tools/code-mode/code-mode.ts";
import { ThreadHooks } from "../hooks/hooks.ts";
import { compactOnRequest, converse, runTurn, type Work } from "../turn/loop.ts";
import { type Overseer, Turn, type Workbench } from "../turn/turn.ts";
import { Inbox } from "./inbox.ts";
import { describeThread } from "./info.ts";
import { readSubmission } from "./input.ts";
import { McpLink } from "./mcp.ts";
import { learnSecrets, prepare, type Setup } from "./settings.ts";

export class Thread {
  name: string | undefined;
  readonly bench: Workbench;
  private running: { turn: Turn; done: Promise<void> } | undefined;
  private hold: Promise<void> | undefined;
  /** Settings change in the order that they were asked for, and a new turn waits for them. */
  private updated: Promise<unknown> = Promise.resolve();
  private readonly closing = new AbortController();

  constructor(
    host: Host,
    frontEnd: FrontEnd,
    readonly log: ThreadLog,
    /** What the next turn will run under. */
    public setup: Setup,
    overseer: Overseer,
    inbox: Inbox = new Inbox(),
  ) {
    const { secrets } = log;
    learnSecrets(secrets, host, setup);
    const shells = new Shells(host, setup.config, { threadId: log.meta.id, withheld: setup.withheld, secrets });
    const mcp = new McpLink(host, frontEnd, log.meta.id, setup);
    const parts = { shells, mcp, codeMode: new CodeMode(host), hooks: new ThreadHooks(log), overseer };
    const consents = { approved: new Set<string>(), granted: [] };
    this.bench = { host, frontEnd, log, ...parts, ...consents, uncapturable: new Set(), inbox };
  }

  get shells(): Shells {
    return this.bench.shells;
  }

  /** The one that is running. */
  get turn(): Turn | undefined {
    return this.running?.turn;
  }

  info(): ThreadInfo {
    return describeThread(this.log, this.setup, this.name);
  }

  transcript(): TranscriptTurn[] {
    return transcriptOf(this.log.records, this.turn?.id);
  }

  /** If the new settings are bad, the old ones stay. */
  update(request?: ConfigRequest, mode?: CollaborationMode): Promise<ThreadInfo> {
    const { host, frontEnd } = this.bench;
    const updating = this.updated.then(async () => {
      this.setup = await prepare(host, frontEnd, request ?? this.setup.request, mode ?? this.setup.mode);
      learnSecrets(this.log.secrets, host, this.setup);
      this.shells.reconfigure(this.setup.config, this.setup.withheld);
      return this.info();
    });
    this.updated = updating.catch(() => {});
    return updating;
  }

  async rename(given: string): Promise<void> {
    const { host, frontEnd } = this.bench;
    const threadId = this.log.meta.id;
    const name = tidyName(given);
    this.name = name;
    if (this.log.path) await storeName(host.codexHome, threadId, name);
    frontEnd.onEvent({ type: "thread/name/updated", threadId, name });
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

  /** Begins a turn, and resolves to its id. */
  async run(work: Work, outputSchema?: JsonObject): Promise<string> {
    await this.updated;
    while (this.hold) await this.hold;
    if (this.closing.signal.aborted) throw new UserError("The thread has been closed.");
    if (this.running) throw new UserError("A turn is already running in this thread.");
    const turn = new Turn(this.bench, this.setup, outputSchema);
    turn.report({ type: "turn/started" });
    const done = runTurn(turn, work).then((ending) => {
      this.running = undefined;
      const steers = this.bench.inbox.endTurn();
      const unsentSteers = steers.length > 0 ? steers.map(({ input }) => input) : undefined;
      turn.report({ type: "turn/completed", ...ending, unsentSteers });
      this.bench.overseer.ended?.(turn, ending.status);
    });
    this.running = { turn, done };
    return turn.id;
  }

  async startTurn(input: UserInput[], outputSchema?: JsonObject): Promise<string> {
    const submission = await readSubmission(input, this.setup.config.cwd);
    return this.run((turn) => {
      // A thread without a title loses nothing, so a failure to get one is not reported.
      const onAdmitted = () => void this.nameAfter(turn, submission.text).catch(() => {});
      return converse(turn, { ...submission, onAdmitted });
    }, outputSchema);
  }

  async steer(input: UserInput[]): Promise<string | null> {
    const submission = await readSubmission(input, this.setup.config.cwd);
    if (this.turn) this.bench.inbox.addSteer(submission);
    return this.turn?.id ?? null;
  }

  async compact(): Promise<string> {
    // Even an empty turn would store the thread.
    if (this.log.conversation.history.length === 0) throw new UserError("There is nothing to compact yet.");
    return this.run(async (turn) => {
      if (!(await compactOnRequest(turn)))
        turn.report({ type: "warning", message: "There is nothing to compact yet." });
    });
  }

  /** A running turn takes them in by itself. */
  storeAsides(): void {
    const { inbox } = this.bench;
    if (this.running || this.closing.signal.aborted || inbox.items.length === 0) return;
    try {
      this.log.remember(...inbox.items);
      inbox.takeItems();
    } catch {
      // They wait for the next turn, which reports what is wrong with the log.
    }
  }

  backgroundCommands(): BackgroundCommand[] {
    return this.shells.running().map((session) => {
      const { script: command, cwd } = session.request;
      return { id: session.id, command, cwd, output: session.transcript() };
    });
  }

  async stopCommands(): Promise<void> {
    await Promise.all(this.shells.running().map((session) => session.kill()));
  }

  /** Resolves once the turn has ended. */
  async interrupt(): Promise<void> {
    this.turn?.interruption.abort();
    this.turn?.stop();
    await this.running?.done;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.interrupt();
    await this.hold;
    this.bench.codeMode.close();
    await Promise.all([this.shells.close(), this.bench.hooks.close(), this.bench.mcp.close()]);
    this.log.close();
  }

  private async nameAfter(turn: Turn, message: string): Promise<void> {
    const isWanted = this.bench.frontEnd.wantsTitles && this.log.path && !this.name && message.trim();
    if (!isWanted || this.log.conversation.hasUserMessage) return;
    const title = await (await import("./title.ts")).suggestTitle(turn, message, this.closing.signal);
    if (title && !this.name) await this.rename(title);
  }
}
