// A loaded thread. It owns its settings, and runs one turn at a time.

import { mergeRequests } from "../../config/request.ts";
import { loadSkillListing } from "../../extensions/load.ts";
import { UserError } from "../../host/errors.ts";
import { readItem } from "../../model/history.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Params } from "../../protocol/requests.ts";
import type { CollaborationMode, ConfigRequest } from "../../protocol/settings.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { BackgroundCommand } from "../../protocol/workspace.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { storeName, tidyName } from "../../rollout/names.ts";
import { Transcript } from "../../rollout/transcript.ts";
import type { Toolset } from "../../tools/toolset.ts";
import type { ReadOnlyGit } from "../../workspace/git.ts";
import type { GoalStore } from "../goals/store.ts";
import { TurnLoop } from "../turn/loop.ts";
import type { TurnOwner } from "../turn/parts.ts";
import { type Ending, Turn } from "../turn/turn.ts";
import { describeThread } from "./info.ts";
import { readSubmission, typedWordsOf } from "./input.ts";
import type { ThreadServices } from "./services.ts";
import { loadSettings, type ThreadSettings } from "./settings.ts";

/** What starts threads, and so is handed to a thread from above. */
export interface ThreadOwner extends Pick<TurnOwner, "teamOf"> {
  onTurnStart?(): void;
  onTurnEnd?(turn: Turn, status: Ending["status"]): void;
}

export class Thread {
  readonly log: ThreadLog;
  name: string | undefined;
  private running: { turn: Turn; done: Promise<void> } | undefined;
  private hasHadTurn = false;
  private hold: Promise<void> | undefined;
  /** Settings change in the order that they were asked for, and a new turn waits for them. */
  private updated: Promise<unknown> = Promise.resolve();
  private readonly closing = new AbortController();

  constructor(
    private readonly services: ThreadServices,
    private current: ThreadSettings,
    private readonly owner: ThreadOwner,
  ) {
    this.log = services.log;
  }

  get id(): string {
    return this.log.meta.id;
  }

  /** The settings that the next turn will run under. */
  get settings(): ThreadSettings {
    return this.current;
  }

  /** The turn that is running. */
  get turn(): Turn | undefined {
    return this.running?.turn;
  }

  info(): ThreadInfo {
    return describeThread(this.log, this.settings, this.name);
  }

  transcript(): Transcript {
    return new Transcript(this.log.records, this.turn?.id);
  }

  /** The change is laid over the present settings, whoever has made those. If the result is bad, they stay. */
  update(change: ConfigRequest = {}, mode?: CollaborationMode): Promise<ThreadInfo> {
    const updating = this.updated.then(async () => {
      const before = this.current;
      const request = mergeRequests(before.request, change);
      this.current = await loadSettings(this.services.host, before.caller, request, mode ?? before.mode);
      this.services.reconfigure(this.current);
      const isChanged = !Bun.deepEquals([request, this.current.mode], [before.request, before.mode]);
      const info = this.info();
      this.emit({ type: "thread/settings/updated", threadId: this.id, info, isChanged });
      return info;
    });
    this.updated = updating.catch(() => {});
    return updating;
  }

  /** Resolves to warnings about Codex's index. */
  async rename(given: string): Promise<string[]> {
    const name = tidyName(given);
    this.name = name;
    const warnings = this.log.path
      ? await storeName(this.services.host, this.settings.config.layers, this.id, name)
      : [];
    this.emit({ type: "thread/name/updated", threadId: this.id, name });
    return warnings;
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
  async run(work: (loop: TurnLoop) => Promise<void>, forThisTurn?: ConfigRequest): Promise<string> {
    await this.updated;
    const { caller, request, mode } = this.current;
    const ownSettings =
      forThisTurn && (await loadSettings(this.services.host, caller, mergeRequests(request, forThisTurn), mode));
    while (this.hold) await this.hold;
    if (this.closing.signal.aborted) throw new UserError("The thread has been closed.");
    if (this.running) throw new UserError("A turn is already running in this thread.");
    const turn = new Turn(this.log, this.emit);
    const loop = new TurnLoop(turn, ownSettings ?? this.current, this.services, {
      teamOf: this.owner.teamOf,
      onModelLoaded: (before, known) => {
        if (this.current === before) this.current = known;
      },
    });
    this.owner.onTurnStart?.();
    turn.report({ type: "turn/started" });
    const done = loop.run(work).then((ending) => {
      this.running = undefined;
      // The turn had settings of its own, or they have changed since it began.
      if (loop.settings.client !== this.current.client) loop.settings.client.close();
      const steers = this.services.inbox.endTurn();
      const typed = steers.map(({ input }) => input).filter((input) => input.length > 0);
      const unsentSteers = typed.length > 0 ? typed : undefined;
      turn.report({ type: "turn/completed", ...ending, unsentSteers });
      this.owner.onTurnEnd?.(turn, ending.status);
    });
    this.running = { turn, done };
    return turn.id;
  }

  async startTurn({
    input,
    toolOutput,
    outputSchema,
    serviceTier,
  }: Omit<Params<"turn/start">, "threadId">): Promise<string> {
    const submission = await readSubmission(input, this.settings.config.cwd, toolOutput);
    if (this.hasHadTurn) this.refreshSkills();
    this.hasHadTurn = true;
    return this.run(
      (loop) => {
        // A thread without a title loses nothing, so a failure to get one is not reported.
        const onAdmitted = () => void this.nameAfter(loop, typedWordsOf(input)).catch(() => {});
        return loop.runUserTurn({ ...submission, onAdmitted }, outputSchema);
      },
      serviceTier ? { flags: { service_tier: serviceTier } } : undefined,
    );
  }

  async steer({ input, toolOutput }: Params<"turn/steer">): Promise<string | null> {
    const submission = await readSubmission(input, this.settings.config.cwd, toolOutput);
    if (this.turn) this.services.inbox.addSteer(submission);
    return this.turn?.id ?? null;
  }

  /** A running turn takes the items in before its next step. */
  inject(given: JsonObject[]): void {
    const items = given.map((raw, index) => {
      const item = readItem(raw);
      if (!item) throw new UserError(`items.${index}: This is no item of the Responses API that codEx knows.`);
      return item;
    });
    if (!this.running) this.log.remember(...items);
    else for (const item of items) this.services.inbox.add(item);
  }

  async compact(): Promise<string> {
    // Even an empty turn would store the thread.
    if (this.log.conversation.history.length === 0) throw new UserError("There is nothing to compact yet.");
    return this.run((loop) => loop.runCompaction());
  }

  /** Beside a turn, the command runs like a background one, and outlasts that turn unless the person interrupts it. */
  async runUserCommand(script: string): Promise<string> {
    if (!script.trim()) throw new UserError("Type a command after the !, as in !ls.");
    const { runUserCommand } = await import("./user-commands.ts");
    const { shells, inbox, modelText } = this.services;
    const run = async (turn: Turn, signal: AbortSignal) =>
      inbox.add(await runUserCommand(script, turn, this.settings, shells, modelText, signal));
    const beside = this.turn;
    if (!beside) return this.run(({ turn }) => run(turn, turn.signal).then(() => turn.signal.throwIfAborted()));
    void run(beside, beside.interrupted).then(() => this.storeInbox());
    return beside.id;
  }

  prepareSnapshot(): Promise<void> {
    const { snapshots, consents } = this.services;
    return snapshots.prepare(this.settings.config, consents.guardFor(this.settings, "").sandbox);
  }

  backgroundCommands(): BackgroundCommand[] {
    return this.services.shells.running().map((session) => {
      const { script: command, cwd } = session.request;
      return {
        id: session.id,
        itemId: session.request.itemId ?? null,
        pid: session.pid ?? null,
        command,
        cwd,
        output: session.transcript(),
        ports: session.launched.ports?.list() ?? [],
      };
    });
  }

  openPort({ id, port }: { id: number; port: number }): Promise<string> {
    const ports = this.services.shells.session(id)?.launched.ports;
    if (!ports) throw new UserError(`The command that listened on port ${port} has ended.`);
    return ports.open(port);
  }

  async stopCommand(id: number): Promise<boolean> {
    const session = this.services.shells.running().find((each) => each.id === id);
    await session?.kill();
    return session !== undefined;
  }

  async stopCommands(): Promise<void> {
    await Promise.all(this.services.shells.running().map((session) => session.kill()));
  }

  get mcp(): ThreadServices["mcp"] {
    return this.services.mcp;
  }

  /** The tools that the next turn would have. The turn that is made to choose them never starts. */
  toolset(): Toolset {
    const owner = { teamOf: this.owner.teamOf, onModelLoaded() {} };
    return new TurnLoop(new Turn(this.log, () => {}), this.current, this.services, owner).assemble().tools.toolset;
  }

  async reloadMcpServers(): Promise<void> {
    await this.update();
    await this.services.mcp.reload(this.settings);
  }

  async git(): Promise<ReadOnlyGit> {
    const { ReadOnlyGit } = await import("../../workspace/git.ts");
    return new ReadOnlyGit(this.services.host, this.settings.config, this.services.shells);
  }

  /** The goal's time counts up to now if it has a `turn`. */
  async goals(turn: Turn | undefined = this.turn): Promise<GoalStore> {
    return new (await import("../goals/store.ts")).GoalStore(this.log, this.emit, this.settings.config, turn);
  }

  /** Resolves once the turn has ended. */
  async interrupt(): Promise<void> {
    this.turn?.interrupt();
    await this.running?.done;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.interrupt();
    await this.hold;
    await this.services.close();
  }

  readonly emit = (event: AgentEvent): void => this.services.frontEnd.onEvent(event);

  /** The last turn, or the person, may have written a skill. If the search fails, the list stays as it was. */
  private refreshSkills(): void {
    const refreshing = this.updated.then(async () => {
      const { config, model } = this.current;
      const skillListing = await loadSkillListing(this.services.host, config, model);
      const { extensions } = this.current;
      if (skillListing !== extensions.skillListing) {
        this.current = { ...this.current, extensions: { ...extensions, skillListing } };
      }
    });
    this.updated = refreshing.catch(() => {});
  }

  /** A running turn takes the inbox in by itself. */
  private storeInbox(): void {
    const { inbox } = this.services;
    if (this.running || this.closing.signal.aborted || inbox.items.length === 0) return;
    try {
      this.log.remember(...inbox.items);
      inbox.takeItems();
    } catch {
      // The items wait for the next turn, which reports what is wrong with the log.
    }
  }

  private async nameAfter(loop: TurnLoop, message: string): Promise<void> {
    const isWanted = loop.settings.caller.wantsTitles && this.log.path && !this.name && message.trim();
    if (!isWanted || this.log.conversation.hasUserMessage) return;
    const { suggestTitle } = await import("./title.ts");
    const title = await suggestTitle(this.log, loop.settings, loop.turn.id, message, this.closing.signal);
    if (title && !this.name) await this.rename(title);
  }
}
