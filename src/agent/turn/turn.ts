// A running turn: its identity, its lifetime, and its one way to tell the front end and the log what happened.

import type { AgentEvent, TurnEvent } from "../../protocol/events.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { TurnDiff } from "./diff.ts";
import { OpenQuestions } from "./open-questions.ts";

export type Ending = Omit<Extract<TurnEvent, { type: "turn/completed" }>, "type">;

export class Turn {
  readonly id: string = Bun.randomUUIDv7();
  readonly threadId: string;
  readonly startedAt: number = Date.now();
  readonly questions = new OpenQuestions();
  readonly diff = new TurnDiff((diff) => this.report({ type: "turn/diff/updated", diff }));
  /** The work of sub-agents. It stops with the turn, which waits for it before its closing snapshot. */
  readonly delegated: Promise<unknown>[] = [];
  /** The text of each message that the turn has taken in. */
  readonly prompts: string[] = [];
  lastReply: string | null = null;
  /** The error with which something outside the loop has failed the turn. */
  failure: unknown;
  /** The time at which each open item started, by id. */
  private readonly itemStarts = new Map<string, number>();
  private readonly ending = new AbortController();
  private readonly interruption = new AbortController();
  /** This fires when the turn is interrupted, fails or ends. */
  readonly signal: AbortSignal = this.ending.signal;
  /** This fires only when the person interrupts. */
  readonly interrupted: AbortSignal = this.interruption.signal;

  constructor(
    private readonly log: ThreadLog,
    /** Tells the front end of something that is not part of the turn. */
    readonly emit: (event: AgentEvent) => void,
  ) {
    this.threadId = log.meta.id;
  }

  private withTimes(event: TurnEvent): TurnEvent {
    if (event.type !== "item/started" && event.type !== "item/completed") return event;
    const now = Date.now();
    const startedAtMs = this.itemStarts.get(event.item.id) ?? now;
    if (event.type === "item/started") {
      this.itemStarts.set(event.item.id, startedAtMs);
      return { ...event, startedAtMs };
    }
    this.itemStarts.delete(event.item.id);
    return { ...event, startedAtMs, completedAtMs: now };
  }

  /** This never throws, since processes report from callbacks. If the log cannot be written, the turn fails. */
  report(given: TurnEvent): void {
    const { log } = this;
    const event = log.secrets.maskAll(this.withTimes(given));
    if (event.type === "item/completed" && event.item.type === "agentMessage") this.lastReply = event.item.text;
    try {
      log.recordEvent(this.id, event);
    } catch (error) {
      this.fail(error);
    }
    this.emit({ ...event, threadId: this.threadId, turnId: this.id });
  }

  warn(message: string): void {
    this.report({ type: "warning", message });
  }

  stop(): void {
    this.ending.abort();
  }

  interrupt(): void {
    this.interruption.abort();
    this.stop();
  }

  fail(error: unknown): void {
    this.failure ??= error;
    this.stop();
  }
}
