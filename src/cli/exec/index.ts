// `codex exec`, `exec resume`, `exec fork` and `review`.
import { defineCommand, type Operand, UsageError } from "../command.ts";
import { lastFlags, THREAD, threadAndPrompt } from "../stored-thread.ts";
import { execFlags, execute } from "./execute.ts";
import { withPipedInput } from "./prompt.ts";
import { reviewFlags, reviewTarget } from "./review-flags.ts";

const PROMPT: Operand = { name: "prompt", description: "What to do; read from stdin if it is - or absent" };

const resume = defineCommand({
  flags: { ...execFlags, ...lastFlags },
  operands: [THREAD, PROMPT],
  run({ host, flags, operands }) {
    if (flags.worktree) {
      throw new UsageError("A thread cannot resume in a new worktree. Use `codex exec fork --worktree`.");
    }
    const { thread, prompt } = threadAndPrompt(flags, operands);
    if (!thread) throw new UsageError("Name the thread to resume, or pass --last.");
    return execute(host, flags, { from: { method: "thread/resume", thread }, turn: { prompt } });
  },
});

const fork = defineCommand({
  flags: execFlags,
  operands: [
    { ...THREAD, required: true },
    { ...PROMPT, description: "What to do in the copy, if anything; - reads it from stdin" },
  ],
  run({ host, flags, operands: [idOrName = "", prompt] }) {
    const turn = prompt === undefined ? undefined : { prompt };
    return execute(host, flags, { from: { method: "thread/fork", thread: { idOrName } }, turn });
  },
});

export const review = defineCommand({
  flags: { ...reviewFlags, ...execFlags },
  operands: [{ name: "prompt", description: "What to review, in words; - reads it from stdin" }],
  run: async ({ host, flags, operands: [prompt] }) =>
    execute(host, flags, { turn: { review: await reviewTarget(flags, prompt) } }),
});

export const exec = defineCommand({
  flags: execFlags,
  operands: [PROMPT],
  subcommands: {
    resume: { description: "Continue a stored thread", load: async () => resume },
    fork: { description: "Continue a copy of a stored thread", load: async () => fork },
    review: { description: "Review changes", load: async () => review },
  },
  run: async ({ host, flags, operands: [prompt] }) =>
    execute(host, flags, { turn: { prompt: await withPipedInput(prompt) } }),
});
