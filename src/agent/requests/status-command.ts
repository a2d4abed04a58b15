// Runs `tui.status_line_command`. The command comes from the thread's configuration, where no project can set it.
import { viewOf } from "../../config/view.ts";
import { shellInvocation } from "../../extensions/hooks/run.ts";
import { Programs } from "../../extensions/programs.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { Thread } from "../thread/thread.ts";

const TIMEOUT_SECONDS = 5;
const MAX_CHARACTERS = 500;

function firstLine(output: string): string {
  const [line = ""] = Bun.stripANSI(output)
    .trim()
    .split(/[\r\n]/, 1);
  return line.slice(0, MAX_CHARACTERS).toWellFormed().trimEnd();
}

/** Resolves to the first line that the command prints, without its colours. */
export async function runStatusCommand(host: Host, thread: Thread, signal: AbortSignal): Promise<string> {
  const { config, shell, withheld } = thread.settings;
  const command = viewOf(config).tui.status_line_command;
  if (!command) return "";
  const info = thread.info();
  const input = JSON.stringify({
    session_id: info.id,
    transcript_path: info.path,
    cwd: info.cwd,
    model: info.model,
    git_branch: info.branch,
    context_window: info.contextWindow,
    context_tokens: info.usage?.last.totalTokens ?? 0,
    total_tokens: info.usage?.total.totalTokens ?? 0,
  });
  await using programs = new Programs(host, config);
  const job = { cwd: config.cwd, withheld, input, timeoutSec: TIMEOUT_SECONDS, signal };
  const { status, stdout, stderr } = await programs.run({ ...job, ...shellInvocation(shell, { command, env: {} }) });
  const { secrets } = thread.log;
  if (status !== 0) throw new UserError(`it ended with status ${status}. ${firstLine(secrets.mask(stderr))}`.trim());
  return firstLine(secrets.mask(stdout));
}
