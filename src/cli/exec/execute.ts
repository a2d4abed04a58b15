// From the flags of `exec` to a headless run. Every input is checked before the model is asked.

import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createAgent } from "../../agent/agent.ts";
import { JsonPrinter } from "../../exec/json-printer.ts";
import { type Job, runHeadless } from "../../exec/run.ts";
import { isTerminal, STDERR } from "../../exec/stdio.ts";
import { TextPrinter } from "../../exec/text-printer.ts";
import { readDocument } from "../../host/documents.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import { findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { parseJsonDocument } from "../../host/json-documents.ts";
import { resolveLinks } from "../../host/paths.ts";
import type { Agent } from "../../protocol/agent.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ThreadChoice } from "../../protocol/threads.ts";
import type { ReviewTarget } from "../../protocol/workspace.ts";
import type { RemoteAgent } from "../../server/remote/agent.ts";
import { type Flags, type FlagValues, UsageError } from "../command.ts";
import { printStderr } from "../output.ts";
import { connectRemote } from "../remote.ts";
import { configRequest, inputOf, remoteFlags, threadFlags, withModelFlags, worktreeFlag } from "../shared-flags.ts";
import { readPrompt } from "./prompt.ts";
import { resumeRemotely } from "./remote-resume.ts";

export const execFlags = {
  ...threadFlags,
  ...worktreeFlag,
  ...remoteFlags,
  trust: { type: "boolean", description: "Trust this project from now on, unless it is marked as untrusted" },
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

interface Task {
  /** The stored thread to go on from. By default, a new thread is started. */
  from?: { method: "thread/resume" | "thread/fork"; thread: ThreadChoice };
  /** Without a turn, the thread is only opened. A prompt that is absent or `-` is read from stdin. */
  turn?: { prompt: string | undefined } | { review: ReviewTarget };
}

function readSchema(path: string): JsonObject {
  const schema = parseJsonDocument(readDocument(path, { mayBePipe: true }), path);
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
  printStderr(notes.join("\n"));
  return { ...config, cwd };
}

async function trustProject(agent: Agent, asked: ConfigRequest): Promise<void> {
  // The person's own config.toml is where a project is marked as untrusted.
  const config = { ...asked, ignoreUserConfig: false };
  const { trust, projectRoot } = await agent.request("config/read", { config });
  if (trust === "untrusted")
    throw new UserError(
      `${projectRoot} is marked as untrusted, which --trust does not change. Remove its entry under [projects] in config.toml first.`,
    );
  if (!trust) await agent.request("config/trust", { config });
}

async function turnStarter(host: Host, flags: ExecFlags, { turn }: Task): Promise<Job["startTurn"]> {
  const schemaFile = flags["output-schema"];
  if (!turn) return undefined;
  if ("review" in turn) {
    if (schemaFile || flags.image || flags.worktree) {
      throw new UsageError("A review takes no --image, --output-schema or --worktree.");
    }
    return (agent, threadId) => agent.request("review/start", { threadId, target: turn.review });
  }
  const outputSchema = schemaFile ? readSchema(resolve(host.cwd, schemaFile)) : undefined;
  const input = inputOf(host, flags, await readPrompt(turn.prompt));
  return (agent, threadId) => agent.request("turn/start", { threadId, input, outputSchema });
}

function usesColor({ env }: Host, { color = "auto" }: ExecFlags): boolean {
  return color === "auto" ? isTerminal(STDERR) && !env.NO_COLOR && env.TERM !== "dumb" : color === "always";
}

export async function execute(host: Host, flags: ExecFlags, task: Task): Promise<number> {
  const { worktree, ephemeral, "output-last-message": answerName } = flags;
  const request = {
    ...configRequest(flags),
    unattended: true,
    ignoreUserConfig: flags["ignore-user-config"],
    ignoreRules: flags["ignore-rules"],
  };
  // With --remote, the folder may be on another machine.
  if (flags.remote === undefined) checkRepository(host, flags);
  if (worktree && ephemeral) throw new UsageError("--worktree stores a checkout, so it cannot be --ephemeral.");
  const answerFile = answerName && checkWritable(resolve(host.cwd, answerName));
  const startTurn = await turnStarter(host, flags, task);
  const asked = await withModelFlags(host, flags, request);

  let remote: RemoteAgent | undefined;
  const { status, answer } = await runHeadless(host, {
    async connect(frontEnd) {
      remote = await connectRemote(host, flags, frontEnd);
      return remote ?? createAgent(host, frontEnd);
    },
    async openThread(agent) {
      if (flags.trust) await trustProject(agent, asked);
      const config = worktree ? await inNewWorktree(agent, asked) : asked;
      const options = { config, ephemeral, threadSource: flags["thread-source"] };
      const { from } = task;
      if (remote && from?.method === "thread/resume")
        return resumeRemotely(remote, { ...options, thread: from.thread });
      return from
        ? agent.request(from.method, { ...options, thread: from.thread })
        : agent.request("thread/start", options);
    },
    startTurn,
    createPrinter: (print) => (flags.json ? new JsonPrinter(print) : new TextPrinter(print, usesColor(host, flags))),
  });
  if (answerFile && answer !== undefined) writeFileSync(answerFile, answer);
  return status;
}
