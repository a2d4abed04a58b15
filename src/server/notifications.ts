// The agent's events as Codex's notifications, in the order in which they happened.

import * as v from "valibot";
import { RateLimits } from "../protocol/account.ts";
import { type AgentEvent, EVENTS_AS_IN_CODEX as RELAYED } from "../protocol/events.ts";
import { OfThread, OfTurn, text } from "../protocol/fields.ts";
import { type ItemOf, type ItemTimes, ThreadUsage } from "../protocol/items.ts";
import { OutputChunk } from "../protocol/programs.ts";
import { Goal } from "../protocol/threads.ts";
import { RequestId } from "./client.ts";
import type { ClientHub } from "./hub.ts";
import { PlanSplitter, splitPlan } from "./plan-splitter.ts";
import { ActiveSettings, settingsOf } from "./settings.ts";
import {
  errorFrom,
  FoundFile,
  Item,
  itemFrom,
  limitsFrom,
  maybeText,
  Status,
  startedTurn,
  Thread,
  Turn,
  TurnError,
  turnFrom,
} from "./shapes.ts";

const Delta = { ...OfTurn, itemId: text, delta: text };
const ImportResults = { importId: text, itemTypeResults: v.array(v.looseObject({ itemType: text })) };

export const NOTIFICATIONS: Record<string, v.ObjectEntries> = {
  ...Object.fromEntries(RELAYED.map(({ entries: { type, ...fields } }) => [type.literal, fields])),
  "thread/started": { thread: Thread },
  "thread/status/changed": { ...OfThread, status: Status },
  "thread/settings/updated": { ...OfThread, threadSettings: v.looseObject(ActiveSettings) },
  "thread/name/updated": { ...OfThread, threadName: text },
  "thread/goal/updated": { ...OfThread, goal: Goal },
  "thread/goal/cleared": OfThread,
  "thread/tokenUsage/updated": { ...OfTurn, tokenUsage: ThreadUsage },
  "thread/archived": OfThread,
  "thread/unarchived": OfThread,
  "thread/deleted": OfThread,
  "thread/reverted": OfThread,
  "thread/closed": OfThread,
  "turn/started": { ...OfThread, turn: Turn },
  "turn/completed": { ...OfThread, turn: Turn },
  "turn/diff/updated": { ...OfTurn, diff: text },
  "turn/plan/updated": { ...OfTurn, explanation: maybeText, plan: v.array(v.object({ step: text, status: text })) },
  "item/started": { ...OfTurn, item: Item, startedAtMs: v.number() },
  "item/completed": { ...OfTurn, item: Item, completedAtMs: v.number() },
  "item/agentMessage/delta": Delta,
  "item/plan/delta": Delta,
  "item/reasoning/summaryTextDelta": { ...Delta, summaryIndex: v.number() },
  "item/reasoning/textDelta": { ...Delta, contentIndex: v.number() },
  "item/commandExecution/outputDelta": Delta,
  "serverRequest/resolved": { ...OfThread, requestId: v.number() },
  "account/updated": { authMode: maybeText, planType: maybeText },
  "account/login/completed": { loginId: maybeText, success: v.boolean(), error: maybeText },
  "account/rateLimits/updated": { rateLimits: RateLimits },
  "externalAgentConfig/import/progress": ImportResults,
  "externalAgentConfig/import/completed": ImportResults,
  "mcpServer/oauthLogin/completed": {
    name: text,
    threadId: maybeText,
    loginId: text,
    success: v.boolean(),
    error: maybeText,
  },
  "mcpServer/startupStatus/updated": {
    ...OfThread,
    name: text,
    status: v.picklist(["starting", "ready", "failed"]),
    error: maybeText,
    failureReason: v.nullable(v.literal("reauthenticationRequired")),
  },
  "skills/changed": {},
  "thread/search/partial": { requestId: RequestId, data: v.array(v.object({ thread: Thread, snippet: text })) },
  "command/exec/outputDelta": { processId: text, ...OutputChunk.entries },
  "process/outputDelta": { processHandle: text, ...OutputChunk.entries },
  "process/exited": {
    processHandle: text,
    exitCode: v.number(),
    stdout: text,
    stderr: text,
    stdoutCapReached: v.boolean(),
    stderrCapReached: v.boolean(),
  },
  "fs/changed": { watchId: text, changedPaths: v.array(text) },
  "fuzzyFileSearch/sessionUpdated": { sessionId: text, query: text, files: v.array(FoundFile) },
  "fuzzyFileSearch/sessionCompleted": { sessionId: text },
  error: { ...OfTurn, error: TurnError, willRetry: v.boolean() },
  warning: { threadId: maybeText, message: text },
};

const DELTAS = {
  message: ["item/agentMessage/delta", {}],
  summary: ["item/reasoning/summaryTextDelta", { summaryIndex: 0 }],
  reasoning: ["item/reasoning/textDelta", { contentIndex: 0 }],
  output: ["item/commandExecution/outputDelta", {}],
} as const;

const planIdOf = (messageId: string): string => `${messageId}-plan`;

interface TurnIds {
  threadId: string;
  turnId: string;
}

/** What is remembered of a turn while it runs. */
interface TurnProgress {
  startedAtMs: number;
  started: Set<string>;
  answer?: ItemOf<"agentMessage">;
  answerTimes?: Record<string, ItemTimes>;
  isReview?: boolean;
  /** In Plan mode, this has the splitter of each message that is streaming, by id. */
  splitters?: Map<string, PlanSplitter>;
}

export class Notifier {
  private readonly turns = new Map<string, TurnProgress>();

  constructor(private readonly hub: Pick<ClientHub, "notify" | "host" | "loaded">) {}

  /** Codex's clients know a review by two items around it. */
  markReview(threadId: string, turnId: string, review: string): void {
    const progress = this.turns.get(turnId);
    if (!progress) return;
    progress.isReview = true;
    this.completeItem({ threadId, turnId }, { type: "enteredReviewMode", id: `${turnId}-entered`, review });
  }

  translate(event: AgentEvent): void {
    if (event.type === "account/rateLimits/updated")
      this.hub.notify(event.type, { rateLimits: limitsFrom(event.rateLimits) });
    if (RELAYED.some(({ entries }) => entries.type.literal === event.type)) {
      const { type, ...params } = event;
      this.hub.notify(type, params);
    }
    if (!("threadId" in event)) return;
    const { threadId } = event;
    if (event.type === "thread/name/updated") this.hub.notify(event.type, { threadId, threadName: event.name });
    if (event.type === "thread/settings/updated" && event.isChanged) {
      const { sandbox: sandboxPolicy, reasoningEffort: effort, ...rest } = settingsOf(this.hub.host, event.info);
      this.hub.notify(event.type, { threadId, threadSettings: { ...rest, sandboxPolicy, effort } }, threadId);
    }
    if (event.type === "thread/goal/updated") {
      const { goal } = event;
      this.hub.notify(goal ? event.type : "thread/goal/cleared", { threadId, ...(goal && { goal }) }, threadId);
    }
    if ("turnId" in event) this.translateTurnEvent(event);
  }

  private translateTurnEvent(event: Extract<AgentEvent, { turnId: string }>): void {
    const { threadId, turnId } = event;
    const send = this.senderFor({ threadId, turnId });
    const progress = this.turns.get(turnId);
    switch (event.type) {
      case "turn/started": {
        const splitters = this.hub.loaded.get(threadId)?.info.mode === "plan" ? new Map() : undefined;
        this.turns.set(turnId, { startedAtMs: Date.now(), started: new Set(), splitters });
        return void send(event.type, { turn: startedTurn(turnId) });
      }
      case "item/started":
        progress?.started.add(event.item.id);
        if (event.item.type === "agentMessage") progress?.splitters?.set(event.item.id, new PlanSplitter());
        return void send(event.type, {
          item: itemFrom(event.item, event),
          startedAtMs: event.startedAtMs ?? Date.now(),
        });
      case "item/delta":
        if (progress?.splitters?.has(event.itemId))
          return void this.streamSplit(event, event.itemId, event.delta, false);
        return void send(DELTAS[event.of][0], { itemId: event.itemId, delta: event.delta, ...DELTAS[event.of][1] });
      case "item/completed": {
        const { item: whole } = event;
        const item = progress?.splitters && whole.type === "agentMessage" ? this.completePlan(event, whole) : whole;
        this.completeItem(event, itemFrom(item, event));
        if (progress && item.type === "agentMessage") {
          progress.answer = item;
          progress.answerTimes = { [item.id]: event };
        }
        return;
      }
      case "turn/diff/updated":
        return void send(event.type, { diff: event.diff });
      case "turn/plan/updated": {
        const plan = event.plan.map(({ step, status }) => ({
          step,
          status: status === "in_progress" ? "inProgress" : status,
        }));
        return void send(event.type, { explanation: event.explanation, plan });
      }
      case "usage/updated":
        return void send("thread/tokenUsage/updated", { tokenUsage: event.usage });
      case "retrying":
        return void send("error", { error: errorFrom(event), willRetry: true });
      case "warning":
        return void send("warning", { message: event.message });
      case "turn/completed":
        return void this.completeTurn(event);
    }
  }

  private completeTurn(event: Extract<AgentEvent, { type: "turn/completed" }>): void {
    const { turnId, status, error, unsentSteers } = event;
    const send = this.senderFor(event);
    const { answer, answerTimes: itemTimes, isReview, startedAtMs = Date.now() } = this.turns.get(turnId) ?? {};
    const times = {
      startedAt: Math.floor(startedAtMs / 1000),
      completedAt: Math.floor(Date.now() / 1000),
      durationMs: Date.now() - startedAtMs,
    };
    const turn = turnFrom({ id: turnId, status, error, items: answer ? [answer] : [], itemTimes, ...times }, "summary");
    if (isReview)
      this.completeItem(event, { type: "exitedReviewMode", id: `${turnId}-exited`, review: answer?.text ?? "" });
    if (turn.error) send("error", { error: turn.error, willRetry: false });
    this.turns.delete(turnId);
    send(event.type, { turn, unsentSteers });
  }

  /** Sends a message's text as its own deltas, and its proposed plan as those of an item beside it. */
  private streamSplit({ threadId, turnId }: TurnIds, messageId: string, delta: string, isLast: boolean): void {
    const send = this.senderFor({ threadId, turnId });
    const progress = this.turns.get(turnId);
    const id = planIdOf(messageId);
    for (const { isPlan, text } of progress?.splitters?.get(messageId)?.take(delta, isLast) ?? []) {
      if (isPlan && !progress?.started.has(id)) {
        progress?.started.add(id);
        const startedAtMs = Date.now();
        send("item/started", { item: { type: "plan", id, text: "", startedAtMs }, startedAtMs });
      }
      send(isPlan ? "item/plan/delta" : "item/agentMessage/delta", { itemId: isPlan ? id : messageId, delta: text });
    }
  }

  /** Completes the plan that a message proposes, if there is one, and returns the message without it. */
  private completePlan(event: TurnIds & ItemTimes, message: ItemOf<"agentMessage">): ItemOf<"agentMessage"> {
    this.streamSplit(event, message.id, "", true);
    const { text, plan } = splitPlan(message.text);
    const { startedAtMs, completedAtMs } = event;
    if (plan)
      this.completeItem(event, { type: "plan", id: planIdOf(message.id), text: plan, startedAtMs, completedAtMs });
    return { ...message, text };
  }

  /** Clients expect every item to start, even one that is whole at once. */
  private completeItem({ threadId, turnId }: TurnIds, item: v.InferOutput<typeof Item>): void {
    const { completedAtMs = Date.now(), startedAtMs = completedAtMs } = item;
    const send = this.senderFor({ threadId, turnId });
    const isKnown = this.turns.get(turnId)?.started.delete(item.id) ?? true;
    if (!isKnown) send("item/started", { item: { ...item, startedAtMs, completedAtMs: undefined }, startedAtMs });
    send("item/completed", { item: { ...item, startedAtMs, completedAtMs }, completedAtMs });
  }

  private senderFor({ threadId, turnId }: TurnIds): (method: string, params: object) => void {
    return (method, params) => this.hub.notify(method, { threadId, turnId, ...params }, threadId);
  }
}
