// `codex resume` and `codex fork`: the chat, on a stored thread.
import type { ThreadChoice } from "../protocol/agent.ts";
import { type Command, defineCommand, UsageError } from "./command.ts";
import { chatFlags } from "./shared-flags.ts";

export function storedThreadCommand(how: "resume" | "fork"): Command {
  return defineCommand({
    flags: {
      ...chatFlags,
      last: { type: "boolean", description: "Take this folder's latest thread" },
      all: { type: "boolean", description: "Look in every folder" },
      "include-non-interactive": { type: "boolean", description: "List the threads of exec too, as codEx does anyway" },
    },
    operands: [
      { name: "thread", description: "The thread's id or name; without it or --last, you pick one" },
      { name: "prompt", description: "The next message" },
    ],
    async run({ host, flags, operands }) {
      if (flags.worktree && how === "resume")
        throw new UsageError("A thread cannot resume in a new worktree. Use `codex fork --worktree`.");
      if (flags.last && operands.length > 1) throw new UsageError("Name a thread or pass --last, not both.");
      const idOrName = flags.last ? undefined : operands.shift();
      const latest: ThreadChoice = { latest: flags.all ? "anywhere" : "here" };
      const thread = flags.last ? latest : idOrName ? { idOrName } : undefined;
      return (await import("./chat.ts")).chat(host, flags, operands[0], { how, thread, everywhere: flags.all });
    },
  });
}
