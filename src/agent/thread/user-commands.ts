// `!` commands. They are the person's own: nothing judges or confines them, and rewind is not told of them, so it takes
// what they write for a change from outside.
import { messageOf, UserError } from "../../host/errors.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { Message } from "../../protocol/history.ts";
import type { CommandItem } from "../../protocol/items.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import { outputLimit } from "../turn/calls.ts";
import type { Turn } from "../turn/turn.ts";
import type { Thread } from "./thread.ts";

function accountOf({ argv, exitCode, durationMs, aggregatedOutput }: CommandItem, maxTokens: number): Message {
  const lines = [
    `<user_shell_command>\n<command>\n${argv.at(-1)}\n</command>\n<result>`,
    `Exit code: ${exitCode ?? -1}`,
    `Duration: ${((durationMs ?? 0) / 1000).toFixed(4)} seconds`,
    `Output:\n${truncateMiddle(aggregatedOutput, maxTokens)}`,
    "</result>\n</user_shell_command>",
  ];
  return newMessage("user", [textPart(lines.join("\n"))]);
}

/** Never rejects. The model hears of the command with its next request. */
async function run(turn: Turn, script: string, signal: AbortSignal): Promise<void> {
  const { shells, inbox, log } = turn.bench;
  const command = { script, cwd: turn.setup.config.cwd, tty: false, sandbox: undefined };
  const started: CommandItem = {
    type: "commandExecution",
    id: Bun.randomUUIDv7(),
    source: "userShell",
    argv: shells.argvOf(command),
    cwd: command.cwd,
    status: "inProgress",
    aggregatedOutput: "",
    exitCode: null,
    durationMs: null,
  };
  turn.report({ type: "item/started", item: started });
  const item: CommandItem = { ...started, status: "failed" };
  try {
    const session = await shells.start(command, (delta) =>
      turn.report({ type: "item/delta", itemId: item.id, of: "output", delta }),
    );
    const startedAt = performance.now();
    if (signal.aborted) await session.kill();
    signal.addEventListener("abort", () => session.state === "running" && session.kill());
    item.exitCode = await session.exited;
    item.durationMs = Math.round(performance.now() - startedAt);
    item.aggregatedOutput = session.transcript();
    if (item.exitCode === 0) item.status = "completed";
  } catch (error) {
    item.aggregatedOutput = messageOf(error);
  }
  inbox.add(accountOf(log.secrets.maskAll(item), outputLimit(turn.setup)));
  turn.report({ type: "item/completed", item });
}

/** Beside a turn it runs like a background command, and outlasts that turn unless the person interrupts it. */
export async function runPersonCommand(thread: Thread, script: string): Promise<string> {
  if (!script.trim()) throw new UserError("Type a command after the !, as in !ls.");
  const beside = thread.turn;
  if (beside) {
    void run(beside, script, beside.interruption.signal).then(() => thread.storeAsides());
    return beside.id;
  }
  return thread.run(async (turn) => {
    await run(turn, script, turn.signal);
    turn.signal.throwIfAborted();
  });
}
