// One script as codEx sees it: it answers the script's tool calls, times it, and keeps its output until the model asks.
// The cell has its child to itself, so killing that stops this script and no other.
import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import type { CallContext, Tool } from "../tool.ts";
import { estimateTokens } from "../truncate.ts";
import { withExactNumbers, withMarks } from "./big-integers.ts";
import type { Child } from "./child.ts";
import type { Limits } from "./limits.ts";
import type { FromChild, Printed, Start } from "./messages.ts";

const TimedCall = v.object({ yield_time_ms: v.number() });
const LONGEST_WAIT_MS = 300_000;
const TIME_TO_PRINT_MS = 1000;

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
  /** When each pending call that has a `yield_time_ms` will have waited that long. */
  private readonly waitEnds = new Map<number, number>();
  private readonly printed: Printed[] = [];
  private readonly notes: string[] = [];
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

  /** How much longer the script has asked its pending calls to wait, with time for it to print their results. */
  get remainingWaitMs(): number {
    return Math.max(0, ...this.waitEnds.values().map((end) => end + TIME_TO_PRINT_MS - performance.now()));
  }

  /** Waits until the script ends or yields, or `wait` gives up. Returns what is new since the last time. */
  async watch(wait: (until: Promise<void>) => Promise<unknown>): Promise<CellUpdate> {
    if (!this.outcome) await wait(this.wakeUp.promise);
    this.wakeUp = Promise.withResolvers();
    const isPrinted = (note: string) => this.printed.some((part) => part.type === "text" && part.text.includes(note));
    const notes = this.notes.splice(0).filter((note) => !isPrinted(note));
    if (notes.length > 0) this.printed.push({ type: "text", text: notes.join("\n") });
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

  private notify(given: string): void {
    const text = this.setup.context.forModel(given, { isTerminalOutput: true, limit: Number.POSITIVE_INFINITY });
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
    if (v.is(TimedCall, input))
      this.waitEnds.set(id, performance.now() + Math.min(input.yield_time_ms, LONGEST_WAIT_MS));
    try {
      const tool = tools.get(name);
      if (!tool) throw new Error(`There is no tool named ${name}.`);
      const given = tool.input.kind === "json" ? (input ?? {}) : input;
      const exact = tool.takesExactNumbers ? withExactNumbers(given, this.source) : given;
      const { value, output, notes = [] } = await context.callTool(tool, exact, this.calls.signal);
      this.notes.push(...notes);
      const json = JSON.stringify(value ?? output);
      answer = { json: tool.takesExactNumbers ? withMarks(json) : json };
    } catch (error) {
      answer = { error: messageOf(error) };
    }
    this.pendingCalls.delete(id);
    this.waitEnds.delete(id);
    if (!this.outcome) await child.send({ type: "reply", id, ...answer });
  }

  /** The engine does not say which function is missing. */
  private noteUnknownTools(): void {
    const called = new Set(this.source.matchAll(/\btools\.([\w$]+)\(/g).map(([, name = ""]) => name));
    for (const name of called.difference(this.setup.tools)) {
      this.notes.push(`There is no tools.${name}. ALL_TOOLS lists those that a script can call.`);
    }
  }

  private end(outcome: Outcome, isChildReusable: boolean): void {
    if (this.outcome) return;
    this.outcome = outcome;
    if (outcome.state === "failed" && outcome.error.startsWith("TypeError: not a function")) this.noteUnknownTools();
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
