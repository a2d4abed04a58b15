// `!` commands. They are the person's own: nothing judges or confines them, and rewind is not told of them, so it takes
// what they write for a change from outside.
import { messageOf } from "../../host/errors.ts";
import { newMessage } from "../../model/history.ts";
import type { Message } from "../../protocol/history.ts";
import type { CommandItem } from "../../protocol/items.ts";
import type { Reading } from "../../shell/session.ts";
import type { Shells } from "../../shell/terminals.ts";
import { endedCommand, startedCommand } from "../turn/command-item.ts";
import type { Turn } from "../turn/turn.ts";
import type { ModelText } from "./model-text.ts";
import { outputLimit, type ThreadSettings } from "./settings.ts";

function accountOf({ argv, exitCode, durationMs }: CommandItem, output: string): Message {
  const lines = [
    `<user_shell_command>\n<command>\n${argv.at(-1)}\n</command>\n<result>`,
    `Exit code: ${exitCode ?? -1}`,
    `Duration: ${((durationMs ?? 0) / 1000).toFixed(4)} seconds`,
    `Output:\n${output}`,
    "</result>\n</user_shell_command>",
  ];
  return newMessage("user", lines.join("\n"));
}

/** Resolves to the message that tells the model of the command. It never rejects. */
export async function runUserCommand(
  script: string,
  turn: Turn,
  settings: ThreadSettings,
  shells: Shells,
  modelText: ModelText,
  signal: AbortSignal,
): Promise<Message> {
  const command = { script, cwd: settings.config.cwd, tty: false, sandbox: undefined };
  let item: CommandItem = {
    ...startedCommand(Bun.randomUUIDv7(), shells.argvOf(command), command.cwd),
    source: "userShell",
  };
  turn.report({ type: "item/started", item });
  let reading: Pick<Reading, "text" | "isCut">;
  try {
    const session = await shells.start({ ...command, itemId: item.id }, (delta) =>
      turn.report({ type: "item/delta", itemId: item.id, of: "output", delta }),
    );
    if (signal.aborted) await session.kill();
    signal.addEventListener("abort", () => session.state === "running" && session.kill());
    item = { ...item, ...(await endedCommand(session)) };
    reading = session.take();
  } catch (error) {
    item = { ...item, status: "failed", aggregatedOutput: messageOf(error) };
    reading = { text: item.aggregatedOutput, isCut: false };
  }
  turn.report({ type: "item/completed", item });
  const fitting = { isTerminalOutput: true, lacksMiddle: reading.isCut };
  return accountOf(item, modelText.fit(reading.text, outputLimit(settings), fitting));
}
