// The headless front end: one turn, printed as it happens. A signal or a closed pipe interrupts the turn, which is
// recorded before the process ends.
import { constants } from "node:os";
import type { Host } from "../host/host.ts";
import { printable } from "../host/printable.ts";
import type { Agent, FrontEnd } from "../protocol/agent.ts";
import type { AgentEvent } from "../protocol/events.ts";
import type { ThreadInfo } from "../protocol/threads.ts";
import { Outbox } from "./outbox.ts";
import { STDERR, STDOUT } from "./stdio.ts";

/** How long a stopped run waits for its last output to be read. */
const DRAIN_TIMEOUT_MS = 1000;

export interface Printer {
  begin(thread: ThreadInfo): void;
  event(event: AgentEvent): void;
  /** The model's last message, once the turn has completed. */
  answer?(text: string): void;
}

export type Print = (fd: number, text: string) => void;

export interface Job {
  /** `lost` resolves if the agent is a server's, and the connection to it ends. */
  connect(frontEnd: FrontEnd): Promise<Agent & { lost?: Promise<Error> }>;
  openThread(agent: Agent): Promise<ThreadInfo>;
  /** A job that has no `startTurn` only opens the thread. */
  startTurn?(agent: Agent, threadId: string): Promise<unknown>;
  createPrinter(print: Print): Printer;
}

interface Outcome {
  status: number;
  /** The model's last message, if the turn completed. */
  answer?: string;
}

export async function runHeadless(host: Host, job: Job): Promise<Outcome> {
  const ended = Promise.withResolvers<Extract<AgentEvent, { type: "turn/completed" }>>();
  const stopped = Promise.withResolvers<void>();
  let stopStatus: number | undefined;
  const stop = (status: number) => {
    stopStatus ??= status;
    stopped.resolve();
  };
  const outbox = new Outbox((fd) => fd === STDOUT && stop(1));
  const printer = job.createPrinter((fd, text) => outbox.send(fd, text));
  let answer: string | undefined;
  let listening = true;
  let threadId: string | undefined;

  const agent = await job.connect({
    originator: host.env.CODEX_INTERNAL_ORIGINATOR_OVERRIDE || "codex_exec",
    source: "exec",
    ask: async () => ({ decision: "decline", reason: "Nobody is here to ask." }),
    onEvent(event) {
      if ("turnId" in event && event.threadId !== threadId) return;
      if (listening) printer.event(event);
      if (event.type === "item/completed" && event.item.type === "agentMessage") answer = event.item.text;
      if (event.type !== "turn/completed") return;
      listening = false;
      ended.resolve(event);
    },
  });

  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // Only the first signal is caught, so that a second Ctrl+C ends codEx at once.
    process.once(signal, () => stop(signal === "SIGINT" ? 1 : 128 + constants.signals[signal]));
  }
  let completed = false;
  try {
    const thread = await job.openThread(agent);
    threadId = thread.id;
    printer.begin(thread);
    if (thread.notice) outbox.send(STDERR, `note: ${printable(thread.notice)}\n`);
    if (!job.startTurn) return { status: 0 };
    await job.startTurn(agent, thread.id);
    void stopped.promise
      .then(() => listening && agent.request("turn/interrupt", { threadId: thread.id }))
      .catch(ended.reject);
    void agent.lost?.then(ended.reject);
    completed = (await ended.promise).status === "completed";
    if (completed && answer !== undefined) printer.answer?.(answer);
  } finally {
    await agent.close();
    await Promise.race([outbox.drained, stopped.promise.then(() => Bun.sleep(DRAIN_TIMEOUT_MS))]);
  }
  return completed ? { status: stopStatus ?? 0, answer: answer ?? "" } : { status: stopStatus ?? 1 };
}
