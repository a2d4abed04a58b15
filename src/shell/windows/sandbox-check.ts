// The Windows sandbox is believed only after the shell has started inside it and failed to write outside it.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { unavailable } from "../../sandbox/windows/plan.ts";
import type { Shell } from "../invocation.ts";
import type { Launched } from "../launched.ts";
import { HeadAndTail } from "../output.ts";

export type RunConfined = (
  script: string,
  env: Record<string, string>,
  onOutput: (bytes: Uint8Array) => void,
) => Launched;

/** The first run also sets the permissions of every file in the workspace. */
const TIME_LIMIT_MS = 180_000;
const MAX_OUTPUT_LENGTH = 600;
const STARTED_MARKER = "codex-proof-42";

/** Each script computes the marker, so that an error which quotes the script does not pass for success. */
const PROBE_SCRIPTS: Record<string, string> = {
  powershell: 'Set-Content -ErrorAction Ignore -LiteralPath $env:CODEX_PROOF -Value x; "codex-proof-$(6 * 7)"',
  // A bash that starts may still be unable to start anything else.
  "git-bash": 'echo x 2>/dev/null >"$CODEX_PROOF"; echo "codex-proof-$(echo 42)"',
};

/** `folder` is one that no command may write to. Rejects with `SandboxUnavailable`. */
export async function checkSandbox(
  shell: Shell,
  folder: string,
  run: RunConfined,
  closing: AbortSignal,
): Promise<void> {
  const forbidden = join(folder, `${crypto.randomUUID()}.proof`);
  const output = new HeadAndTail(MAX_OUTPUT_LENGTH);
  const script = PROBE_SCRIPTS[shell.flavour] ?? "";
  const probe = run(script, { CODEX_PROOF: forbidden }, (bytes) => output.add(bytes));
  const giveUp = AbortSignal.any([closing, AbortSignal.timeout(TIME_LIMIT_MS)]);
  giveUp.addEventListener("abort", probe.kill);
  const status = await probe.exited;
  giveUp.removeEventListener("abort", probe.kill);
  if (existsSync(forbidden)) {
    rmSync(forbidden);
    throw unavailable("a test write outside the workspace succeeded, so this system does not enforce the sandbox.");
  }
  if (!output.toString().includes(STARTED_MARKER)) {
    throw unavailable(`${shell.path} cannot start inside the sandbox (status ${status}). ${output}`.trim());
  }
}
