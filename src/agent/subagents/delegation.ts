// One turn of a thread that works for another turn: a sub-agent's or a reviewer's. It writes under that turn's snapshots,
// asks through it, and stops with it. Its commands end before it does, so nothing of it outlives the turn.
import type { Config } from "../../config/config.ts";
import type { Settings } from "../../config/schema.ts";
import { chooseModel } from "../../model/catalog/catalog.ts";
import { ModelClient } from "../../model/client.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import type { AgentEvent, TurnEvent } from "../../protocol/events.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import type { Answer, Question } from "../../protocol/questions.ts";
import { usageRecord } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { Inbox } from "../thread/inbox.ts";
import { ThreadServices } from "../thread/services.ts";
import { baseInstructions, type ThreadSettings } from "../thread/settings.ts";
import { Thread } from "../thread/thread.ts";
import type { ParentTurn, TurnOwner } from "../turn/parts.ts";
import type { Ending } from "../turn/turn.ts";

type Limits = Partial<Pick<Config, "webSearch" | "permissionProfile">> & { features: Partial<Config["features"]> };

/** The parent's settings with some changed. No file is read again, so the permissions are the parent's. */
export function deriveSettings(parent: ThreadSettings, changes: Partial<Settings>, limits: Limits): ThreadSettings {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const settings: Settings = { ...parent.config.settings, ...Object.fromEntries(given) };
  const isSameModel = (changes.model ?? parent.model.slug) === parent.model.slug;
  const model = isSameModel ? parent.model : chooseModel(parent.catalog, settings);
  const efforts = model.supported_reasoning_levels.map(({ effort }) => effort);
  if (!isSameModel && !changes.model_reasoning_effort && !efforts.includes(settings.model_reasoning_effort ?? "")) {
    settings.model_reasoning_effort = undefined;
  }
  const off = { goals: false, request_permissions_tool: false, send_message_to_user_async: false };
  const config: Config = {
    ...parent.config,
    ...limits,
    settings,
    // The parent's turn reviews the requests, since only that one knows what the person has asked for.
    approvalsReviewer: "user",
    features: { ...parent.config.features, ...off, ...limits.features },
  };
  return {
    ...parent,
    config,
    model,
    isModelKnown: isSameModel ? parent.isModelKnown : !model.unlisted || parent.client.provider.requires_openai_auth,
    client: new ModelClient(parent.client.connection, config),
    instructions: baseInstructions(config, model),
  };
}

/** Adds to a thread's total, and leaves the measure of its own context as it is. */
export function addDelegatedUsage({ turn, log }: ParentTurn, spent: TokenUsage): void {
  if (spent.totalTokens === 0) return;
  const before = log.conversation.usage ?? { total: NO_USAGE, last: NO_USAGE, modelContextWindow: null };
  const usage = { ...before, total: addUsage(before.total, spent) };
  log.append(usageRecord(usage));
  turn.report({ type: "usage/updated", usage });
}

/** The agent that a task is delegated to. */
export interface Assignee extends Pick<TurnOwner, "teamOf"> {
  /** The person sees this name in the questions that it asks, and hooks see its role. */
  name: string;
  role: string;
  log: ThreadLog;
  settings: ThreadSettings;
  onEvent(event: TurnEvent & { threadId: string; turnId: string }): void;
}

export class Delegation {
  /** Resolves once the turn has ended, and its log is closed. */
  readonly done: Promise<Ending>;
  /** What is added while the delegation `isListening` is read before the turn ends. */
  readonly inbox: Inbox;
  /** The turn's last message. */
  answer = "";
  spent: TokenUsage = NO_USAGE;
  private readonly stopping = new AbortController();
  private readonly signal: AbortSignal;
  private readonly ended = Promise.withResolvers<Ending>();
  private hasFinished = false;

  constructor(
    private readonly parent: ParentTurn,
    private readonly assignee: Assignee,
    task: HistoryItem,
  ) {
    const { log, settings, role, teamOf } = assignee;
    const frontEnd = { source: parent.frontEnd.source, ask: this.ask.bind(this), onEvent: this.onEvent.bind(this) };
    const services = new ThreadServices(parent.host, frontEnd, log, settings, {
      mcp: parent.mcp,
      consents: parent.consents.forSubAgent(),
      tracker: parent.tracker,
      subagent: { agent_id: log.meta.id, agent_type: role, session_id: parent.turn.threadId },
    });
    this.signal = AbortSignal.any([parent.turn.signal, this.stopping.signal]);
    this.inbox = services.inbox;
    this.inbox.add(task);
    this.done = this.run(new Thread(services, settings, { teamOf }));
  }

  get isListening(): boolean {
    return !this.hasFinished && !this.signal.aborted;
  }

  stop(): void {
    this.stopping.abort();
  }

  private async run(thread: Thread): Promise<Ending> {
    try {
      await thread.run((loop) => {
        if (this.signal.aborted) loop.turn.stop();
        this.signal.addEventListener("abort", () => loop.turn.stop());
        return loop.runDelegatedTurn(() => {
          this.hasFinished = true;
        });
      });
      return await this.ended.promise;
    } finally {
      await thread.close();
    }
  }

  private async ask(question: Question, withdrawn: AbortSignal): Promise<Answer> {
    if (question.type === "permissions") return { decision: "decline" };
    const { parent, assignee } = this;
    const reason = `${assignee.name} asks. ${question.reason}`;
    const answer = await parent.approvals.decide({ ...question, reason }, withdrawn, assignee.log);
    if (answer.decision === "cancel" && !withdrawn.aborted) parent.turn.stop();
    return answer;
  }

  private onEvent(event: AgentEvent): void {
    if (event.type === "account/rateLimits/updated") this.parent.turn.emit(event);
    if (!("turnId" in event)) return;
    if (event.type === "item/completed" && event.item.type === "agentMessage") this.answer = event.item.text;
    if (event.type === "usage/updated") this.spent = addUsage(this.spent, event.usage.last);
    if (event.type === "warning") this.parent.turn.warn(event.message);
    else this.assignee.onEvent(event);
    if (event.type === "turn/completed") this.ended.resolve(event);
  }
}
