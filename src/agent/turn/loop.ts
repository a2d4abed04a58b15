// The turn loop. However a turn ends, its end is recorded once.

import { usableContext } from "../../model/catalog/catalog.ts";
import { describeFailure } from "../../model/failure-kinds.ts";
import { ModelFailure } from "../../model/failures.ts";
import { newMessage } from "../../model/history.ts";
import type { JsonObject } from "../../protocol/history.ts";
import { turnEndRecord, turnStartRecord } from "../../rollout/turns.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import answeredNote from "../prompts/answered.md" with { type: "text" };
import interruptedNote from "../prompts/interrupted.md" with { type: "text" };
import type { Submission } from "../thread/input.ts";
import type { ThreadServices } from "../thread/services.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import { incompatiblePredecessor } from "./compaction.ts";
import { recordContext } from "./context.ts";
import { Intake } from "./intake.ts";
import { assembleParts, type TurnOwner, type TurnParts } from "./parts.ts";
import { switchProvider } from "./provider-switch.ts";
import { tellOfRestores } from "./restores.ts";
import { TurnSnapshots } from "./snapshots.ts";
import { step } from "./step.ts";
import type { Ending, Turn } from "./turn.ts";

const failed = (error: unknown): Ending => ({ status: "failed", error: describeFailure(error) });

export class TurnLoop {
  private readonly snapshots: TurnSnapshots;
  private readonly hooks: TurnHooks;
  private readonly intake: Intake;

  constructor(
    readonly turn: Turn,
    readonly settings: ThreadSettings,
    private readonly services: ThreadServices,
    private readonly owner: TurnOwner,
  ) {
    this.snapshots = new TurnSnapshots(turn, services.host, services.snapshots);
    this.hooks = services.hooks.during(turn, settings, () => this.snapshots.tracker);
    this.intake = new Intake(turn, settings, services, this.hooks);
  }

  /** Answers a message from the person. */
  async runUserTurn(prompt: Submission, outputSchema?: JsonObject): Promise<void> {
    const { turn, settings } = this;
    const { log, mcp } = this.services;
    const predecessor = switchProvider(turn, log, settings) ? undefined : incompatiblePredecessor(log, settings);
    recordContext(turn.id, log, settings);
    tellOfRestores(this.services.host, log, settings.config);
    await this.begin(prompt);
    const [parts] = await Promise.all([this.loadModel(outputSchema), mcp.ready(turn, settings)]);
    if (predecessor) await parts.compactor.compact("auto", predecessor);
    await this.runSteps(parts);
  }

  /** Starts the turn's first snapshot, and takes its first message. */
  async begin(prompt: Submission): Promise<void> {
    const { settings, turn } = this;
    const { consents, shells } = this.services;
    this.snapshots.open(prompt.text, settings.config, consents.guardFor(settings, turn.id).sandbox, shells.running());
    await this.hooks.runStartHooks();
    await this.intake.takePrompt(prompt);
  }

  /** Steps until the model has nothing more to do. */
  private async runSteps(parts: TurnParts): Promise<void> {
    const { steers } = this.services.inbox;
    do {
      await this.intake.takeInbox();
      if (parts.compactor.isFull()) await parts.compactor.compact("auto");
    } while ((await this.stepAndAwaitAnswers(parts)) || steers.length > 0 || (await this.hooks.runStopHooks()));
  }

  /** A script or a sub-agent can ask the person while the model is replying, and even as it gives its final answer. */
  private async stepAndAwaitAnswers(parts: TurnParts): Promise<boolean> {
    const { questions } = this.turn;
    const closedBefore = questions.closedCount;
    const hasMoreToDo = await this.stepWithinContext(parts);
    await questions.allClosed();
    if (hasMoreToDo || questions.closedCount === closedBefore) return hasMoreToDo;
    this.services.inbox.add(newMessage("developer", answeredNote.trim()));
    return true;
  }

  /** The size of the context is partly an estimate, so the provider has the last word on when it is full. */
  private async stepWithinContext({ model, tools, compactor }: TurnParts): Promise<boolean> {
    const { log, inbox } = this.services;
    const onSent = () => {
      this.snapshots.onRequestSent();
      tools.warmUp();
    };
    const attempt = () => step(this.turn, log, inbox, model, tools, onSent, this.settings.config.features.memories);
    try {
      return await model.retrying(attempt);
    } catch (error) {
      const isFull = error instanceof ModelFailure && error.kind === "overflow";
      if (!isFull || !(await compactor.compact("auto"))) throw error;
      return model.retrying(attempt);
    }
  }

  /** Works through a sub-agent's tasks, which are in the inbox. `onDone` is called in the instant that it is empty. */
  async runDelegatedTurn(onDone: () => void): Promise<void> {
    const { turn, settings } = this;
    const { log, inbox } = this.services;
    try {
      switchProvider(turn, log, settings);
      const isFirst = !log.conversation.model;
      recordContext(turn.id, log, settings);
      if (isFirst) await this.hooks.runStartHooks();
      const parts = await this.loadModel();
      while (inbox.hasMessage) await this.runSteps(parts);
    } finally {
      onDone();
    }
  }

  async runCompaction(): Promise<void> {
    switchProvider(this.turn, this.services.log, this.settings);
    const { compactor } = await this.loadModel();
    if (!(await compactor.compact("manual"))) this.turn.warn("There is nothing to compact yet.");
  }

  /** The parts that a step needs, under the given settings. */
  assemble(settings: ThreadSettings = this.settings, outputSchema?: JsonObject): TurnParts {
    const { turn, services, hooks, owner } = this;
    return assembleParts({ turn, settings, services, hooks, owner, tracker: this.snapshots.tracker, outputSchema });
  }

  /** A model outside the catalogue is described by its server, which may have to load it first. */
  private async loadModel(outputSchema?: JsonObject): Promise<TurnParts> {
    const parts = this.assemble(this.settings, outputSchema);
    if (this.settings.isModelKnown) return parts;
    const { loadModelInfo } = await import("../thread/local-models.ts");
    const settings = await parts.model.retrying(() => loadModelInfo(this.turn, this.settings));
    this.owner.onModelLoaded(this.settings, settings);
    return this.assemble(settings, outputSchema);
  }

  /** `work` is one of the methods above, or a review or the person's own command. This never rejects. */
  async run(work: (loop: TurnLoop) => Promise<void>): Promise<Ending> {
    const { turn } = this;
    let ending: Ending = { status: "completed", error: null };
    try {
      const window = usableContext(this.settings.model);
      this.services.log.append(turnStartRecord(turn.id, window));
      this.services.beginTurn(this.settings);
      await work(this);
    } catch (error) {
      ending = turn.signal.aborted ? { status: "interrupted", error: null } : failed(error);
    }
    turn.stop();
    await Promise.allSettled(turn.delegated);
    await this.hooks.runEndHooks(turn.failure ? "failed" : ending.status);
    const changed = await this.snapshots.close();
    turn.diff.flush();
    if (turn.failure) ending = failed(turn.failure);
    if (changed) ending = { ...ending, changed };
    try {
      this.recordEnd(ending);
    } catch (error) {
      if (!ending.error) ending = failed(error);
    }
    return ending;
  }

  private recordEnd(ending: Ending): void {
    const { log, inbox } = this.services;
    log.remember(...inbox.takeItems());
    if (ending.status === "interrupted") log.remember(newMessage("user", interruptedNote.trim()));
    log.append(turnEndRecord({ id: this.turn.id, ...ending, durationMs: Date.now() - this.turn.startedAt }));
    log.sync();
  }
}
