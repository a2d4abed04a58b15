// Takes a command from the model's request to a running process: judged, approved if need be, and in the transcript
// from start to end. Nothing leaves the sandbox but by a rule or a person's answer.
import { messageOf } from "../host/errors.ts";
import type { CommandItem } from "../protocol/items.ts";
import { SandboxUnavailable } from "../sandbox/errors.ts";
import { judgeCommand, judgeUnsandboxed, type Verdict } from "../sandbox/judge.ts";
import type { CommandRequest, Session } from "../shell/terminals.ts";
import { Declined, type ToolContext } from "./tool.ts";

export interface Wish {
  command: Omit<CommandRequest, "sandbox">;
  escalate: boolean;
  justification?: string;
  prefixRule?: string[];
  /** Holds what must last as long as the tool call does. */
  call: DisposableStack;
}

async function start({ command, call, ...wish }: Wish, item: CommandItem, context: ToolContext): Promise<Session> {
  const { guard, shells } = context;
  const { id: itemId, argv, cwd } = item;

  async function obey(verdict: Verdict): Promise<Session> {
    if (verdict.kind === "refuse") throw new Declined(verdict.reason);
    const { sandboxed } = verdict;
    if (verdict.kind === "ask") {
      await context.approve({
        type: "command",
        itemId,
        argv,
        cwd,
        sandboxed,
        reason: verdict.reason,
        prefix: verdict.prefix,
      });
    }
    context.signal.throwIfAborted();
    call.use(context.activity?.running());
    const life = context.activity?.span();
    const onOutput = (delta: string) => context.report({ type: "item/delta", itemId, of: "output", delta });
    const sandbox = sandboxed ? guard.sandbox : undefined;
    const starting = shells.start({ ...command, sandbox }, onOutput);
    const ended = () => life?.[Symbol.dispose]();
    starting.then((session) => session.exited.then(ended)).catch(ended);
    return starting;
  }

  const usesDefaultShell = argv[0] === shells.defaultShell.path;
  const { flavour } = shells.shellFor(command);
  const path = () => shells.commandPath(command);
  try {
    return await obey(
      await judgeCommand({ ...wish, script: command.script, cwd, flavour, usesDefaultShell, path }, guard),
    );
  } catch (error) {
    if (!(error instanceof SandboxUnavailable)) throw error;
    context.report({ type: "warning", message: error.message });
    return obey(judgeUnsandboxed(error.message, guard));
  }
}

export async function launch(wish: Wish, context: ToolContext): Promise<Session> {
  const item: CommandItem = {
    type: "commandExecution",
    id: context.itemId,
    argv: context.shells.argvOf(wish.command),
    cwd: wish.command.cwd,
    status: "inProgress",
    aggregatedOutput: "",
    exitCode: null,
    durationMs: null,
  };
  const complete = (end: Partial<CommandItem>) => context.report({ type: "item/completed", item: { ...item, ...end } });
  context.report({ type: "item/started", item });
  const session = await start(wish, item, context).catch((error: unknown) => {
    complete({ status: error instanceof Declined ? "declined" : "failed", aggregatedOutput: messageOf(error) });
    throw error;
  });
  const startedAt = performance.now();
  void session.exited.then((exitCode) =>
    complete({
      status: exitCode === 0 ? "completed" : "failed",
      aggregatedOutput: session.transcript(),
      exitCode,
      durationMs: Math.round(performance.now() - startedAt),
    }),
  );
  return session;
}
