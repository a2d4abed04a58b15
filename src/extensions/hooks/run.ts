// Runs one hook in the user's shell, and reads its answer.
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { makePrivateFolder, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { Hook } from "../../protocol/extensions.ts";
import type { Shell } from "../../shell/invocation.ts";
import { defaultShellOf } from "../../shell/platform.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import type { Job, Programs } from "../programs.ts";
import { type HookAnswer, readAnswer } from "./answer.ts";

const MAX_CONTEXT_TOKENS = 2500;

function invocation({ path, flavour }: Shell, { command, env }: Hook): Pick<Job, "argv" | "env"> {
  // Git Bash would split its command line in a way of its own.
  if (flavour === "git-bash") return { argv: [path, "-c", 'eval "$CODEX_HOOK"'], env: { ...env, CODEX_HOOK: command } };
  if (flavour === "posix") return { argv: [path, "-c", command], env };
  // Plugins write ${PLUGIN_ROOT} for any shell. PowerShell would turn a program's status 2 into 1.
  const script = command.replace(/\$\{(\w+)\}/g, (whole, name) => (name in env ? `\${env:${name}}` : whole));
  return { argv: [path, "-NoProfile", "-NonInteractive", "-Command", `${script}\nexit $LASTEXITCODE`], env };
}

/** The file lies where the model's commands can read it. */
function spill({ codexHome }: Host, text: string): string {
  if (estimateTokens(text) <= MAX_CONTEXT_TOKENS) return text;
  const path = join(codexHome, "hook_outputs", `${Bun.SHA256.hash(text, "hex")}.txt`);
  writeAtomically(path, text);
  return `${truncateMiddle(text, MAX_CONTEXT_TOKENS)}\nThe whole text is in ${path}`;
}

export async function runHook(
  hook: Hook,
  input: object,
  { host, config, programs, signal }: { host: Host; config: Config; programs: Programs; signal?: AbortSignal },
): Promise<HookAnswer> {
  if (hook.env.PLUGIN_DATA) makePrivateFolder(hook.env.PLUGIN_DATA);
  const job = { cwd: config.cwd, input: JSON.stringify(input), timeoutSec: hook.timeoutSec, signal };
  const finished = await programs.run({ ...job, ...invocation(defaultShellOf(host, config), hook) });
  const { context, block, ...rest } = readAnswer(hook.eventName, finished);
  return { ...rest, context: context && spill(host, context), block: block && spill(host, block) };
}
