// One turn of a thread that works for another turn: a sub-agent's or a reviewer's. It writes under that turn's snapshots,
// asks through it, and stops with it. Its commands end before it does, so nothing of it outlives the turn.

import type { Config } from "../../config/config.ts";
import type { Settings } from "../../config/schema.ts";
import { chooseModel } from "../../model/catalog/catalog.ts";
import { ModelClient } from "../../model/client.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import type { FrontEnd, TurnEvent } from "../../protocol/agent.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import { usageRecord } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { Inbox } from "../thread/inbox.ts";
import { baseInstructions, type Setup } from "../thread/settings.ts";
import { Thread } from "../thread/thread.ts";
import { decide } from "../turn/approvals.ts";
import { beginDelegated, carryOn, type Ending } from "../turn/loop.ts";
import type { Overseer, Turn } from "../turn/turn.ts";

/** The owner's setup with other settings. No file is read again, so its permissions are the owner's. */
export function derivedSetup(owner: Setup, changes: Partial<Settings>, features: Partial<Config["features"]>): Setup {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const settings: Settings = { ...owner.config.settings, ...Object.fromEntries(given) };
  const isSameModel = (changes.model ?? owner.model.slug) === owner.model.slug;
  const model = isSameModel ? owner.model : chooseModel(owner.catalog, settings);
  const efforts = model.supported_reasoning_levels.map(({ effort }) => effort);
  if (!isSameModel && !changes.model_reasoning_effort && !efforts.includes(settings.model_reasoning_effort ?? "")) {
    settings.model_reasoning_effort = undefined;
  }
  const config: Config = {
    ...owner.config,
    settings,
    // The owner's turn reviews its requests, since only that one knows what the person has asked for.
    approvalsReviewer: "user",
    features: {
      ...owner.config.features,
      goals: false,
      request_permissions_tool: false,
      send_message_to_user_async: false,
      ...features,
    },
  };
  return {
    ...owner,
    config,
    model,
    isFitted: isSameModel ? owner.isFitted : !model.unlisted || owner.client.provider.requires_openai_auth,
    client: new ModelClient(owner.client.connection, config),
    instructions: baseInstructions(config, model),
  };
}

/** Adds to a thread's total, and leaves the measure of its own context as it is. */
export function charge(turn: Turn, spent: TokenUsage): void {
  if (spent.totalTokens === 0) return;
  const { log } = turn.bench;
  const before = log.conversation.usage ?? { total: NO_USAGE, last: NO_USAGE, modelContextWindow: null };
  const usage = { ...before, total: addUsage(before.total, spent) };
  log.append(usageRecord(usage));
  turn.report({ type: "usage/updated", usage });
}

export interface Brief {
  /** Names it in the questions that it asks. */
  name: string;
  /** What hooks know it as. */
  role: string;
  log: ThreadLog;
  setup: Setup;
  overseer: Overseer;
  onEvent(event: TurnEvent & { threadId: string; turnId: string }): void;
}

export class Delegation {
  /** Once it has ended, and its log is closed. */
  readonly done: Promise<Ending>;
  /** Its last message. */
  answer = "";
  spent: TokenUsage = NO_USAGE;
  private readonly stopping = new AbortController();
  private readonly signal: AbortSignal;
  private hasFinished = false;

  /** What is added while it `isListening` is read before the turn ends. */
  readonly inbox = new Inbox();

  constructor(
    private readonly owner: Turn,
    private readonly brief: Brief,
    task: HistoryItem,
  ) {
    this.inbox.add(task);
    this.signal = AbortSignal.any([owner.signal, this.stopping.signal]);
    this.done = this.run();
  }

  get isListening(): boolean {
    return !this.hasFinished && !this.signal.aborted;
  }

  stop(): void {
    this.stopping.abort();
  }

  private async run(): Promise<Ending> {
    const { log, setup, overseer } = this.brief;
    const ended = Promise.withResolvers<Ending>();
    const { host, mcp, approved, log: ownerLog } = this.owner.bench;
    // It borrows its owner's MCP servers, and so must neither start nor close any.
    const serverless = { ...setup, extensions: { ...setup.extensions, mcpServers: [] } };
    const thread = new Thread(host, this.frontEnd(ended.resolve), log, serverless, overseer, this.inbox);
    const { mcp: idle, hooks } = thread.bench;
    Object.assign(thread.bench, { mcp, approved });
    hooks.subagent = { agent_id: log.meta.id, agent_type: this.brief.role, session_id: ownerLog.meta.id };
    try {
      await thread.run((turn) => this.work(turn));
      return await ended.promise;
    } finally {
      thread.bench.mcp = idle;
      await thread.close();
    }
  }

  private async work(turn: Turn): Promise<void> {
    turn.snapshots.ready = this.owner.snapshots.ready;
    if (this.signal.aborted) turn.stop();
    this.signal.addEventListener("abort", () => turn.stop());
    try {
      await beginDelegated(turn);
      while (this.inbox.hasMessage) await carryOn(turn);
    } finally {
      this.hasFinished = true;
    }
  }

  private frontEnd(end: (ending: Ending) => void): FrontEnd {
    const { owner, brief } = this;
    const { frontEnd } = owner.bench;
    return {
      originator: frontEnd.originator,
      source: frontEnd.source,
      ask: async (question, withdrawn) => {
        if (question.type === "permissions") return { decision: "decline" };
        const reason = `${brief.name} asks. ${question.reason}`;
        const answer = await decide(owner, { ...question, reason }, withdrawn, brief.log);
        if (answer.decision === "cancel" && !withdrawn.aborted) owner.stop();
        return answer;
      },
      onEvent: (event) => {
        if (event.type === "account/rateLimits/updated") frontEnd.onEvent(event);
        if (!("turnId" in event)) return;
        if (event.type === "item/completed" && event.item.type === "agentMessage") this.answer = event.item.text;
        if (event.type === "usage/updated") this.spent = addUsage(this.spent, event.usage.last);
        if (event.type === "warning") owner.report({ type: "warning", message: event.message });
        else brief.onEvent(event);
        if (event.type === "turn/completed") end(event);
      },
    };
  }
}
