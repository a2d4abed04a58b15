// `!` commands. They are the person's own: nothing judges or confines them, and rewind is not told of them, so it takes
// what they write for a change from outside.
import { messageOf } from "../../host/errors.ts";
import type { Secrets } from "../../host/secrets.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { Message } from "../../protocol/history.ts";
import type { CommandItem } from "../../protocol/items.ts";
import type { Shells } from "../../shell/terminals.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import { endedCommand, startedCommand } from "../turn/command-item.ts";
import type { Turn } from "../turn/turn.ts";
import { outputLimit, type ThreadSettings } from "./settings.ts";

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

/** Resolves to the message that tells the model of the command. It never rejects. */
export async function runUserCommand(
  script: string,
  turn: Turn,
  settings: ThreadSettings,
  shells: Shells,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<Message> {
  const command = { script, cwd: settings.config.cwd, tty: false, sandbox: undefined };
  let item: CommandItem = {
    ...startedCommand(Bun.randomUUIDv7(), shells.argvOf(command), command.cwd),
    source: "userShell",
  };
  turn.report({ type: "item/started", item });
  try {
    const session = await shells.start(command, (delta) =>
      turn.report({ type: "item/delta", itemId: item.id, of: "output", delta }),
    );
    if (signal.aborted) await session.kill();
    signal.addEventListener("abort", () => session.state === "running" && session.kill());
    item = { ...item, ...(await endedCommand(session)) };
  } catch (error) {
    item = { ...item, status: "failed", aggregatedOutput: messageOf(error) };
  }
  turn.report({ type: "item/completed", item });
  return accountOf(secrets.maskAll(item), outputLimit(settings));
}
