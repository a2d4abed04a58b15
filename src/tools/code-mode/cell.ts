// One script as codEx sees it: it answers the script's tool calls, times it, and keeps its output until the model asks.
// The cell has its child to itself, so killing that stops this script and no other.
import { messageOf } from "../../host/errors.ts";
import type { CallContext, Tool } from "../tool.ts";
import { estimateTokens } from "../truncate.ts";
import { withExactNumbers, withMarks } from "./big-integers.ts";
import type { Child } from "./child.ts";
import type { Limits } from "./limits.ts";
import type { FromChild, Printed, Start } from "./messages.ts";

/** What a notification costs the model beyond its text. */
const NOTIFY_OVERHEAD_TOKENS = 25;

export type Outcome = { state: "completed" | "terminated" } | { state: "failed"; error: string };

export interface CellUpdate {
  printed: Printed[];
  outcome: Outcome | undefined;
}

interface CellSetup {
  child: Child;
  /** The tools, by the names that scripts use. */
  tools: Map<string, Tool>;
  /** The thread's values, as JSON. */
  stored: Map<string, string>;
  context: CallContext;
  limits: Limits;
  /** Takes back a child that can run another script. */
  release(child: Child): void;
}

export class Cell {
  /** The outcome is undefined while the script runs. */
  outcome: Outcome | undefined;

  private readonly source: string;
  private readonly calls = new AbortController();
  private readonly pendingCalls = new Map<number, string>();
  private readonly printed: Printed[] = [];
  private wakeUp = Promise.withResolvers<void>();
  private notifiedTokens = 0;
  private computedMs = 0;
  private busySince = 0;
  private watchdog: Timer | undefined;

  constructor(
    script: Pick<Start, "source" | "tools">,
    private readonly setup: CellSetup,
  ) {
    this.source = script.source;
    const { child } = setup;
    const stored = [...setup.stored].filter(([key, json]) => child.stored.get(key) !== json);
    for (const [key, json] of stored) child.stored.set(key, json);
    child.onMessage = (message) => this.receive(message);
    void child.send({ type: "start", ...script, stored });
  }

  /** Waits until the script ends or yields, or `wait` gives up. Returns what is new since the last time. */
  async watch(wait: (until: Promise<void>) => Promise<unknown>): Promise<CellUpdate> {
    if (!this.outcome) await wait(this.wakeUp.promise);
    this.wakeUp = Promise.withResolvers();
    return { printed: this.printed.splice(0), outcome: this.outcome };
  }

  terminate(): void {
    this.end({ state: "terminated" }, false);
  }

  private receive(message: FromChild): void {
    if (this.outcome) return;
    const { child, stored, limits } = this.setup;
    switch (message.type) {
      case "text":
      case "image":
        this.printed.push(message);
        break;
      case "notify":
        this.notify(message.text);
        break;
      case "call":
        void this.call(message.id, message.name, message.input);
        break;
      case "store":
        for (const values of [stored, child.stored]) values.set(message.key, message.json);
        break;
      case "yield":
        this.wakeUp.resolve();
        break;
      case "busy": {
        const error = `The script was stopped after computing for ${limits.computeSeconds} seconds.`;
        const stop = () => this.end({ state: "failed", error }, false);
        this.busySince = performance.now();
        this.watchdog = setTimeout(stop, Math.max(limits.computeSeconds * 1000 - this.computedMs, 0));
        break;
      }
      case "idle":
        clearTimeout(this.watchdog);
        this.computedMs += performance.now() - this.busySince;
        break;
      case "done": {
        const { error, reusable } = message;
        this.end(error === undefined ? { state: "completed" } : { state: "failed", error }, reusable);
        break;
      }
      default:
        message satisfies never;
    }
  }

  private notify(text: string): void {
    const total = this.notifiedTokens + estimateTokens(text) + NOTIFY_OVERHEAD_TOKENS;
    if (total > this.setup.limits.notifyTokens) {
      this.printed.push({ type: "text", text });
      return;
    }
    this.notifiedTokens = total;
    this.setup.context.notify(text);
  }

  private async call(id: number, name: string, input: unknown): Promise<void> {
    const { child, context, tools } = this.setup;
    let answer: { json: string } | { error: string };
    this.pendingCalls.set(id, name);
    try {
      const tool = tools.get(name);
      if (!tool) throw new Error(`There is no tool named ${name}.`);
      const given = tool.input.kind === "json" ? (input ?? {}) : input;
      const exact = tool.takesExactNumbers ? withExactNumbers(given, this.source) : given;
      const { value, output } = await context.callTool(tool, exact, this.calls.signal);
      const json = JSON.stringify(value ?? output);
      answer = { json: tool.takesExactNumbers ? withMarks(json) : json };
    } catch (error) {
      answer = { error: messageOf(error) };
    }
    this.pendingCalls.delete(id);
    if (!this.outcome) await child.send({ type: "reply", id, ...answer });
  }

  private end(outcome: Outcome, isChildReusable: boolean): void {
    if (this.outcome) return;
    this.outcome = outcome;
    clearTimeout(this.watchdog);
    if (this.pendingCalls.size && outcome.state !== "terminated") {
      const names = [...new Set(this.pendingCalls.values())].join(", ");
      this.printed.push({
        type: "text",
        text: `The script ended before these calls returned, which cancelled them: ${names}`,
      });
    }
    this.calls.abort();
    const { child, release } = this.setup;
    if (isChildReusable) release(child);
    else child.kill();
    this.wakeUp.resolve();
  }
}
