// One thread as the screen follows it: its transcript, its running turn, and the messages that wait to be sent.
// A message that the agent does not take returns to the composer, and is never dropped.

import { messageOf } from "../../host/errors.ts";
import type { Agent } from "../../protocol/agent.ts";
import type { TurnEvent } from "../../protocol/events.ts";
import { withoutIdeContext } from "../../protocol/ide-context.ts";
import type { PlanStep, UserInput } from "../../protocol/items.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { LineCounts } from "../../protocol/workspace.ts";
import { type Submission, textInput, typedFormOf } from "../input.ts";
import type { NoticeKind } from "../transcript/entries.ts";
import { INTERRUPTED, Transcript } from "../transcript/transcript.ts";

export interface RunningTurn {
  startedAt: number;
  /** Why nothing is arriving, while a request is tried again. */
  retrying?: string;
  /** The newest line of the model's reasoning. */
  thought?: string;
  /** What a running hook says that it is doing. */
  hook?: string;
  hasPrompt?: boolean;
  reply?: string;
}

export interface SessionListener {
  redraw(): void;
  onWarning(message: string): void;
  restoreDraft(input: UserInput[]): void;
  /** Resolves to a message as it is sent, with any context before it. */
  withContext(input: UserInput[]): Promise<UserInput[]>;
  /** The thread is idle. `turn` is the one that completed, if one did. */
  onIdle(session: Session, turn?: RunningTurn): void;
  /** The turn failed on a limit that resets at this time, in seconds since 1970. */
  onLimitSpent(session: Session, resetsAt: number): void;
}

function newestThought(parts: string[]): string | undefined {
  const text = (parts.at(-1) ?? "").slice(-2000);
  const heading = [...text.matchAll(/\*\*(.+?)\*\*/g)].at(-1)?.[1];
  return heading ?? text.trim().split("\n").at(-1)?.replaceAll("**", "");
}

/** Text that streams reads as smoothly at this rate, and a key is drawn at once anyway. */
const STREAM_FRAME_MS = 45;

export class Session {
  private pendingFrame: Timer | undefined;
  readonly transcript: Transcript;
  turn: RunningTurn | undefined;
  plan: PlanStep[] = [];
  /** The branch's line counts, which are undefined until they are requested and again after each turn. */
  branchLines: LineCounts | null | undefined;
  /** The messages sent to the running turn that it has not read yet. */
  steers: UserInput[][] = [];
  /** The submissions that wait for the thread to be idle. */
  queue: Submission[] = [];
  /** Requests leave one at a time, so that a steer cannot overtake the start of its turn. */
  private sending: Promise<void> = Promise.resolve();
  private starting = false;
  private hasPreparedRewind = false;

  constructor(
    private readonly agent: Agent,
    public thread: ThreadInfo,
    private readonly listener: SessionListener,
    tip?: string,
  ) {
    this.transcript = new Transcript({ type: "header", cwd: thread.cwd, tip });
  }

  get busy(): boolean {
    return this.starting || this.turn !== undefined;
  }

  /** Shows the thread's turns, and the warnings from loading it. */
  async open(): Promise<void> {
    await this.reload();
    for (const warning of this.thread.warnings) this.notice(warning, "warning");
    if (this.thread.notice) this.notice(this.thread.notice);
  }

  async reload(): Promise<void> {
    const turns = await this.agent.request("thread/turns/list", { threadId: this.thread.id });
    this.transcript.load(turns);
    this.plan = turns.findLast(({ plan }) => plan)?.plan?.at(-1)?.steps ?? [];
    // A server's thread may be joined in mid-turn.
    if (turns.at(-1)?.status === "inProgress") this.turn ??= { startedAt: performance.now(), hasPrompt: true };
    this.listener.redraw();
  }

  /** Counts the lines for a status line that shows them. If Git fails, the item is left out. */
  async countBranchLines(): Promise<void> {
    if (this.branchLines !== undefined) return;
    this.branchLines = null;
    this.branchLines = await this.agent.request("diff/branch", { threadId: this.thread.id }).catch(() => null);
    this.listener.redraw();
  }

  /** The first snapshot starts while the person types their first message. If it fails, the turn's own says why. */
  onTyping(draft: () => string): void {
    if (this.hasPreparedRewind || !/^[^/]/.test(draft())) return;
    this.hasPreparedRewind = true;
    this.agent.request("rewind/prepare", { threadId: this.thread.id }).catch(() => {});
  }

  notice(text: string, kind: NoticeKind = "info"): void {
    this.transcript.add({ type: "notice", kind, text });
    if (kind === "warning") this.listener.onWarning(text);
    this.listener.redraw();
  }

  /** Starts a turn, or steers the running one. */
  submit(typed: UserInput[]): void {
    const threadId = this.thread.id;
    this.send(typed, async () => {
      const input = await this.listener.withContext(typed);
      if (this.turn) {
        this.steers.push(input);
        let turnId: string | null = null;
        try {
          ({ turnId } = await this.agent.request("turn/steer", { threadId, input }));
        } finally {
          if (!turnId) this.steers = this.steers.filter((steer) => steer !== input);
        }
        if (turnId) return;
      }
      await this.agent.request("turn/start", { threadId, input });
    });
  }

  runShell(command: string): void {
    const request = () => this.agent.request("thread/shellCommand", { threadId: this.thread.id, command });
    this.send(textInput(`!${command}`), request);
  }

  interrupt(): void {
    void this.sending
      .then(() => this.agent.request("turn/interrupt", { threadId: this.thread.id }))
      .catch((error) => this.notice(messageOf(error), "error"));
  }

  apply(event: TurnEvent): void {
    const { transcript } = this;
    if (event.type === "turn/started") {
      this.turn = { startedAt: performance.now() };
      transcript.releaseRows();
    }
    // A command that outlives its turn goes on reporting.
    const turn = this.turn ?? { startedAt: 0 };
    turn.retrying = event.type === "retrying" ? event.message : undefined;
    switch (event.type) {
      case "item/started":
        transcript.start(event.item);
        break;
      case "item/delta": {
        transcript.extend(event);
        const item = transcript.open.get(event.itemId)?.item;
        if (item?.type === "reasoning") turn.thought = newestThought([...item.content, ...item.summary]);
        if (item?.type === "agentMessage") turn.thought = undefined;
        break;
      }
      case "item/completed": {
        const { item } = event;
        transcript.complete(item);
        if (item.type === "reasoning") turn.thought = newestThought(item.summary);
        if (item.type === "agentMessage") turn.reply = item.text;
        if (item.type !== "userMessage") break;
        if (turn.hasPrompt) this.steers.shift();
        else transcript.foldWork();
        turn.hasPrompt = true;
        break;
      }
      case "hook/started":
        turn.hook = event.run.statusMessage ?? `Running a ${event.run.eventName} hook`;
        break;
      case "hook/completed":
        turn.hook = undefined;
        break;
      case "item/abandoned":
        transcript.close(event.itemId);
        break;
      case "turn/plan/updated":
        this.plan = event.plan;
        transcript.add({ type: "planUpdate", explanation: event.explanation, plan: event.plan });
        break;
      case "usage/updated":
        this.thread = {
          ...this.thread,
          usage: event.usage,
          contextWindow: event.usage.modelContextWindow ?? this.thread.contextWindow,
        };
        break;
      case "approval/reviewed": {
        const verdict = event.approved ? "approved" : "refused";
        this.notice(`The automatic review ${verdict} that. ${event.rationale}`, verdict);
        break;
      }
      case "warning":
        this.notice(event.message, "warning");
        break;
      case "turn/completed":
        this.end(turn, event);
        break;
    }
    if (event.type !== "item/delta") this.listener.redraw();
    else {
      this.pendingFrame ??= setTimeout(() => {
        this.pendingFrame = undefined;
        this.listener.redraw();
      }, STREAM_FRAME_MS).unref();
    }
  }

  private end(
    turn: RunningTurn,
    { status, error, changed, unsentSteers = [] }: Extract<TurnEvent, { type: "turn/completed" }>,
  ): void {
    const { transcript } = this;
    this.turn = this.branchLines = undefined;
    this.steers = [];
    for (const { item } of transcript.open.values()) if (item.type !== "commandExecution") transcript.close(item.id);
    if (error) this.notice(error.message, "error");
    else if (status === "interrupted") transcript.add(INTERRUPTED);
    const timing = { milliseconds: performance.now() - turn.startedAt, endedAt: new Date() };
    const worked = !error && status !== "interrupted" && turn.hasPrompt ? timing : undefined;
    if (worked || changed) transcript.add({ type: "turnEnd", worked, changed });
    if (unsentSteers.length > 0 && status !== "failed") this.submit(withoutIdeContext(unsentSteers.flat()));
    else if (status === "completed") this.listener.onIdle(this, turn);
    else this.restoreUnsent(unsentSteers);
    if (error?.resetsAt) this.listener.onLimitSpent(this, error.resetsAt);
  }

  /** After a turn that went wrong, the person decides what becomes of the messages that were to follow it. */
  private restoreUnsent(inputs: UserInput[][]): void {
    const prompts = this.queue.flatMap((queued) => (queued.type === "prompt" ? [queued.input] : []));
    const dropped = this.queue.filter((queued) => queued.type !== "prompt").map(typedFormOf);
    this.queue = [];
    for (const input of [...inputs, ...prompts].reverse()) this.listener.restoreDraft(input);
    if (dropped.length > 0) this.notice(`Not run: ${dropped.join(", ")}`);
    this.listener.onIdle(this);
  }

  private send(input: UserInput[], request: () => Promise<unknown>): void {
    this.starting = true;
    const sending = this.sending.then(request).catch((error) => {
      this.notice(messageOf(error), "error");
      this.listener.restoreDraft(input);
    });
    const sent: Promise<void> = sending.then(() => {
      if (this.sending !== sent) return;
      this.starting = false;
      if (!this.turn) this.listener.onIdle(this);
      this.listener.redraw();
    });
    this.sending = sent;
  }
}
