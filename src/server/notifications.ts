// The agent's events as Codex's notifications, in the order in which they happened.

import * as v from "valibot";
import { RateLimits } from "../protocol/account.ts";
import { type AgentEvent, EVENTS_AS_IN_CODEX as RELAYED } from "../protocol/events.ts";
import { OfThread, OfTurn, text } from "../protocol/fields.ts";
import { type ThreadItem, ThreadUsage } from "../protocol/items.ts";
import { OutputChunk } from "../protocol/programs.ts";
import { Goal } from "../protocol/threads.ts";
import { RequestId } from "./client.ts";
import type { ClientHub } from "./hub.ts";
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

/** What is remembered of a turn while it runs. */
interface TurnProgress {
  startedAtMs: number;
  started: Set<string>;
  answer?: ThreadItem & { type: "agentMessage" };
  isReview?: boolean;
}

export class Notifier {
  private readonly turns = new Map<string, TurnProgress>();

  constructor(private readonly hub: Pick<ClientHub, "notify" | "host">) {}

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
    const send = (method: string, params: object) => this.hub.notify(method, { threadId, turnId, ...params }, threadId);
    const progress = this.turns.get(turnId);
    switch (event.type) {
      case "turn/started":
        this.turns.set(turnId, { startedAtMs: Date.now(), started: new Set() });
        return void send(event.type, { turn: startedTurn(turnId) });
      case "item/started":
        progress?.started.add(event.item.id);
        return void send(event.type, { item: itemFrom(event.item), startedAtMs: Date.now() });
      case "item/delta":
        return void send(DELTAS[event.of][0], { itemId: event.itemId, delta: event.delta, ...DELTAS[event.of][1] });
      case "item/completed": {
        const { item } = event;
        this.completeItem(event, itemFrom(item));
        if (progress && item.type === "agentMessage") progress.answer = item;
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
      case "turn/completed": {
        const { status, error, unsentSteers } = event;
        const { answer, isReview, startedAtMs = Date.now() } = progress ?? {};
        const times = {
          startedAt: Math.floor(startedAtMs / 1000),
          completedAt: Math.floor(Date.now() / 1000),
          durationMs: Date.now() - startedAtMs,
        };
        const turn = turnFrom({ id: turnId, status, error, items: answer ? [answer] : [], ...times }, "summary");
        if (isReview)
          this.completeItem(event, { type: "exitedReviewMode", id: `${turnId}-exited`, review: answer?.text ?? "" });
        if (turn.error) send("error", { error: turn.error, willRetry: false });
        this.turns.delete(turnId);
        return void send(event.type, { turn, unsentSteers });
      }
    }
  }

  /** Clients expect every item to start, even one that is whole at once. */
  private completeItem(
    { threadId, turnId }: { threadId: string; turnId: string },
    item: v.InferOutput<typeof Item>,
  ): void {
    const params = { threadId, turnId, item };
    const now = Date.now();
    const isKnown = this.turns.get(turnId)?.started.delete(item.id) ?? true;
    if (!isKnown) this.hub.notify("item/started", { ...params, startedAtMs: now }, threadId);
    this.hub.notify("item/completed", { ...params, completedAtMs: now }, threadId);
  }
}
