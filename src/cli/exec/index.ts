// `codex exec`, `exec resume`, `exec fork` and `review`. Every input is checked before the model is asked.

import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { JsonPrinter } from "../../exec/json-printer.ts";
import { type Job, runHeadless } from "../../exec/run.ts";
import { isTerminal, readStdin, STDERR, STDIN, write } from "../../exec/stdio.ts";
import { TextPrinter } from "../../exec/text-printer.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { isFolder, parseJson, readText } from "../../host/files.ts";
import { findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { resolveLinks } from "../../host/paths.ts";
import { printable } from "../../host/printable.ts";
import type { Agent, ThreadInfo, ThreadOptions } from "../../protocol/agent.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { UserInput } from "../../protocol/items.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ReviewTarget } from "../../protocol/workspace.ts";
import { defineCommand, type Flags, type FlagValues, type Operand, UsageError } from "../command.ts";
import { configRequest, threadFlags, withModelFlags, worktreeFlag } from "../shared-flags.ts";
import { reviewFlags, reviewTarget } from "./review-flags.ts";

const execFlags = {
  ...threadFlags,
  ...worktreeFlag,
  json: { type: "boolean", alias: "experimental-json", description: "Print events to stdout, one JSON object a line" },
  "output-last-message": { type: "string", short: "o", valueHint: "file", description: "Also save the answer here" },
  "output-schema": { type: "string", valueHint: "file", description: "A JSON Schema that the answer must follow" },
  ephemeral: { type: "boolean", description: "Store nothing" },
  "skip-git-repo-check": { type: "boolean", description: "Run outside a Git repository" },
  "ignore-user-config": { type: "boolean", description: "Do not read $CODEX_HOME/config.toml" },
  "ignore-rules": { type: "boolean", description: "Do not read the user's and the project's .rules files" },
  "thread-source": { type: "string", valueHint: "label", description: "Record what started the thread" },
  color: { type: "string", choices: ["auto", "always", "never"], description: "Whether progress is coloured" },
} as const satisfies Flags;

type ExecFlags = FlagValues<typeof execFlags>;
type Opener = (agent: Agent, options: ThreadOptions) => Promise<ThreadInfo>;

async function readPrompt(given: string | undefined): Promise<string> {
  if (given === undefined && isTerminal(STDIN)) throw new UserError("Give a prompt, as an argument or on stdin.");
  const prompt = given === undefined || given === "-" ? await readStdin("Waiting for the prompt on stdin...") : given;
  if (!prompt.trim()) throw new UserError("The prompt is empty. Give one as an argument or on stdin.");
  return prompt;
}

async function withPipedInput(given: string | undefined): Promise<string | undefined> {
  if (given === undefined || given === "-" || isTerminal(STDIN)) return given;
  const piped = await readStdin("Waiting for stdin to close, to add it to the prompt. Add </dev/null to skip that.");
  return piped.trim() ? `${given}\n\n<stdin>\n${piped.replace(/\r?\n$/, "")}\n</stdin>` : given;
}

function readSchema(path: string): JsonObject {
  const schema = parseJson(readText(path), path);
  if (typeof schema === "object" && schema !== null && !Array.isArray(schema)) return schema as JsonObject;
  throw new UserError(`${path} is not a JSON Schema: it must hold an object.`);
}

function checkWritable(path: string): string {
  try {
    if (isFolder(path)) throw new Error("it is a folder");
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
    return path;
  } catch (error) {
    throw new UserError(`Cannot save the answer in ${path}: ${messageOf(error)}`);
  }
}

function checkRepository(host: Host, flags: ExecFlags): void {
  const cwd = resolveLinks(resolve(host.cwd, flags.cd ?? "."));
  const waived = flags["skip-git-repo-check"] || flags["dangerously-bypass-approvals-and-sandbox"];
  if (waived || !isFolder(cwd) || findRepository(cwd)) return;
  throw new UserError(`${cwd} is not in a Git repository. Add --skip-git-repo-check to run here all the same.`);
}

async function inNewWorktree(agent: Agent, config: ConfigRequest): Promise<ConfigRequest> {
  const { cwd, notes } = await agent.request("worktree/create", { config });
  write(STDERR, `${printable(notes.join("\n"))}\n`);
  return { ...config, cwd };
}

/** A `task` is a prompt, or what to review. With null, no turn is run. */
async function execute(
  host: Host,
  flags: ExecFlags,
  task: string | undefined | null | ReviewTarget,
  open: Opener,
): Promise<number> {
  const at = (path: string) => resolve(host.cwd, path);
  const request = {
    ...configRequest(flags),
    unattended: true,
    ignoreUserConfig: flags["ignore-user-config"],
    ignoreRules: flags["ignore-rules"],
  };
  checkRepository(host, flags);
  if (flags.worktree && flags.ephemeral)
    throw new UsageError("--worktree stores a checkout, so it cannot be --ephemeral.");
  const outputSchema = flags["output-schema"] ? readSchema(at(flags["output-schema"])) : undefined;
  const answerFile = flags["output-last-message"] && checkWritable(at(flags["output-last-message"]));
  const images = (flags.image ?? []).map((path): UserInput => ({ type: "localImage", path: at(path) }));
  const colorByDefault = isTerminal(STDERR) && !host.env.NO_COLOR && host.env.TERM !== "dumb";
  const color = { always: true, never: false, auto: colorByDefault }[flags.color ?? "auto"];

  let startTurn: Job["startTurn"];
  if (typeof task !== "object") {
    const input: UserInput[] = [...images, { type: "text", text: await readPrompt(task) }];
    startTurn = (agent, threadId) => agent.request("turn/start", { threadId, input, outputSchema });
  } else if (task) {
    if (outputSchema || images.length > 0 || flags.worktree)
      throw new UsageError("A review takes no --image, --output-schema or --worktree.");
    startTurn = (agent, threadId) => agent.request("review/start", { threadId, target: task });
  }
  const config = await withModelFlags(host, flags, request);

  const { status, answer } = await runHeadless(host, {
    startTurn,
    openThread: async (agent) =>
      open(agent, {
        config: flags.worktree ? await inNewWorktree(agent, config) : config,
        ephemeral: flags.ephemeral,
        threadSource: flags["thread-source"],
      }),
    createPrinter: (print) => (flags.json ? new JsonPrinter(print) : new TextPrinter(print, color)),
  });
  if (answerFile && answer !== undefined) writeFileSync(answerFile, answer);
  return status;
}

const PROMPT: Operand = { name: "prompt", description: "What to do; read from stdin if it is - or absent" };
const THREAD: Operand = { name: "thread", description: "The thread's id or name" };

const resume = defineCommand({
  flags: {
    ...execFlags,
    last: { type: "boolean", description: "Take this folder's latest thread" },
    all: { type: "boolean", description: "With --last, look in every folder" },
  },
  operands: [THREAD, PROMPT],
  run({ host, flags, operands }) {
    if (flags.worktree)
      throw new UsageError("A thread cannot resume in a new worktree. Use `codex exec fork --worktree`.");
    if (flags.last && operands.length > 1) throw new UsageError("Name a thread or pass --last, not both.");
    const idOrName = flags.last ? undefined : operands.shift();
    if (!flags.last && !idOrName) throw new UsageError("Name the thread to resume, or pass --last.");
    const thread = idOrName ? { idOrName } : ({ latest: flags.all ? "anywhere" : "here" } as const);
    return execute(host, flags, operands[0], (agent, options) =>
      agent.request("thread/resume", { ...options, thread }),
    );
  },
});

const fork = defineCommand({
  flags: execFlags,
  operands: [
    { ...THREAD, required: true },
    { ...PROMPT, description: "What to do in the copy, if anything; - reads it from stdin" },
  ],
  run: ({ host, flags, operands: [idOrName = "", prompt = null] }) =>
    execute(host, flags, prompt, (agent, options) =>
      agent.request("thread/fork", { ...options, thread: { idOrName } }),
    ),
});

export const review = defineCommand({
  flags: { ...reviewFlags, ...execFlags },
  operands: [{ name: "prompt", description: "What to review, in words; - reads it from stdin" }],
  async run({ host, flags, operands: [prompt] }) {
    const target = await reviewTarget(flags, prompt, readPrompt);
    return execute(host, flags, target, (agent, options) => agent.request("thread/start", options));
  },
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
    execute(host, flags, await withPipedInput(prompt), (agent, options) => agent.request("thread/start", options)),
});
