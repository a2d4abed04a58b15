// `codex resume` and `codex fork`: the chat, on a stored thread.

import { type Command, defineCommand, UsageError } from "./command.ts";
import { chatFlags } from "./shared-flags.ts";
import { lastFlags, threadAndPrompt } from "./stored-thread.ts";

export function storedThreadCommand(how: "resume" | "fork"): Command {
  return defineCommand({
    flags: {
      ...chatFlags,
      ...lastFlags,
      "include-non-interactive": { type: "boolean", description: "List the threads of exec too, as codEx does anyway" },
    },
    operands: [
      { name: "thread", description: "The thread's id or name; without it or --last, you pick one" },
      { name: "prompt", description: "The next message" },
    ],
    async run({ host, flags, operands }) {
      if (flags.worktree && how === "resume")
        throw new UsageError("A thread cannot resume in a new worktree. Use `codex fork --worktree`.");
      const { thread, prompt } = threadAndPrompt(flags, operands);
      return (await import("./chat.ts")).chat(host, flags, prompt, { how, thread, everywhere: flags.all });
    },
  });
}
