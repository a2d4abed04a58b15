import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { valueAt } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import { makePrivateFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { Secrets } from "../../host/secrets.ts";
import type { Hook } from "../../protocol/extensions.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Shell } from "../../shell/invocation.ts";
import { defaultShellOf } from "../../shell/platform.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import type { ProgramRequest, ProgramResult, Programs } from "../programs.ts";
import { type HookAnswer, readAnswer } from "./answer.ts";

export interface HookContext extends Pick<ProgramRequest, "onLaunched"> {
  host: Host;
  config: Config;
  programs: Programs;
  /** The variables that hold credentials. */
  withheld: string[];
  /** Resolves to MCP's result. */
  callMcp(call: NonNullable<Hook["mcpCall"]>, signal: AbortSignal): Promise<unknown>;
  secrets: Secrets;
  /** Saves a long text for the commands of this project, and returns its path if it could. */
  save(text: string): string | undefined;
  signal?: AbortSignal;
}

const McpResult = v.object({
  isError: v.optional(v.boolean()),
  content: v.optional(v.array(v.object({ text: v.optional(v.string()) })), []),
});

/** PowerShell would turn a program's status 2 into 1. */
const KEEP_STATUS = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }";

export function shellInvocation(
  { path, flavour }: Shell,
  { command, env }: Pick<Hook, "command" | "env">,
): Pick<ProgramRequest, "argv" | "env"> {
  // Git Bash would split its command line in a way of its own.
  if (flavour === "git-bash") return { argv: [path, "-c", 'eval "$CODEX_HOOK"'], env: { ...env, CODEX_HOOK: command } };
  if (flavour === "posix") return { argv: [path, "-c", command], env };
  // Plugins write ${PLUGIN_ROOT} for any shell.
  const script = command.replace(/\$\{(\w+)\}/g, (whole, name) => (name in env ? `\${env:${name}}` : whole));
  return { argv: [path, "-NoProfile", "-NonInteractive", "-Command", script + KEEP_STATUS], env };
}

/** `${tool_input.command}` stands for that part of the hook's input. Alone in a string, it keeps its type. */
function filledIn(template: JsonObject, input: object): JsonObject {
  const at = (path = "") => valueAt(input, path.split(".")) ?? null;
  const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  return JSON.parse(JSON.stringify(template), (_, value: unknown) => {
    if (typeof value !== "string") return value;
    const alone = /^\$\{([\w.]+)\}$/.exec(value);
    return alone ? at(alone[1]) : value.replace(/\$\{([\w.]+)\}/g, (_, path) => asText(at(path)));
  });
}

async function perform(hook: Hook, input: object, context: HookContext): Promise<ProgramResult> {
  const { host, config, programs, withheld, signal, onLaunched } = context;
  const { mcpCall, timeoutSec, env } = hook;
  if (mcpCall) {
    const call = { ...mcpCall, input: filledIn(mcpCall.input, input) };
    const limit = AbortSignal.any([AbortSignal.timeout(timeoutSec * 1000), ...(signal ? [signal] : [])]);
    const { isError, content } = v.parse(McpResult, await context.callMcp(call, limit));
    const text = content.flatMap((part) => part.text ?? []).join("\n");
    if (isError) throw new UserError(text);
    return { status: 0, stdout: text, stderr: "" };
  }
  if (env.PLUGIN_DATA) makePrivateFolder(env.PLUGIN_DATA);
  const job = { cwd: config.cwd, withheld, input: JSON.stringify(input), timeoutSec, signal, onLaunched };
  return programs.run({ ...job, ...shellInvocation(defaultShellOf(host, config), hook) });
}

/** Saves a long text where the model's commands can read it, and returns its head and tail. */
function spill(text: string, limit: number, save: HookContext["save"]): string {
  if (limit === 0 || estimateTokens(text) <= limit) return text;
  const path = save(text);
  return `${truncateMiddle(text, limit)}${path ? `\nThe whole text is in ${path}` : ""}`;
}

export async function runHook(hook: Hook, input: object, context: HookContext): Promise<HookAnswer> {
  const answer = readAnswer(hook.eventName, await perform(hook, input, context));
  const cut = (text: string | undefined) => text && spill(context.secrets.mask(text), hook.contextLimit, context.save);
  return { ...answer, context: cut(answer.context), block: cut(answer.block) };
}
