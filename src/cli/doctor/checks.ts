// What `codex doctor` tries. Each check does the real thing, and fails with the error that a turn would meet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { ignoredKeys } from "../../config/ignored-keys.ts";
import { aboutKey } from "../../config/place.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { ORIGINATOR } from "../../host/identity.ts";
import { MANIFEST, readInstalled } from "../../install/installed.ts";
import { bundledPathDir, packageFolder } from "../../install/layout.ts";
import { Connection } from "../../model/connection.ts";
import { ModelFailure } from "../../model/failures.ts";
import { credentialVariables } from "../../model/providers.ts";
import { Server } from "../../model/server.ts";
import { snapshotsOf } from "../../rewind/operations.ts";
import { refusalFor, workspaceOf } from "../../rewind/workspace.ts";
import { type SandboxPolicy, sandboxPolicy } from "../../sandbox/policy.ts";
import { defaultShellOf } from "../../shell/platform.ts";
import { Shells } from "../../shell/terminals.ts";
import { takeTrialSnapshot } from "./trial-snapshot.ts";

const TIMEOUT_MS = 15_000;

export interface Finding {
  status: "ok" | "warning" | "fail" | "skipped";
  summary: string;
}

export const ok = (summary: string): Finding => ({ status: "ok", summary });

export function checkInstall(host: Host): Finding {
  const folder = packageFolder(host);
  const ripgrep = join(bundledPathDir(host), host.platform === "win32" ? "rg.exe" : "rg");
  const missing = [join(folder, MANIFEST), ripgrep].find((path) => !existsSync(path));
  if (missing) throw new UserError(`${missing} is missing. Install codEx again, keeping its folders together.`);
  const { version, target } = readInstalled(folder);
  return ok(`${version} for ${target}, in ${folder}`);
}

async function checkSignIn(host: Host, { settings }: Config): Promise<Finding> {
  const connection = new Connection({ host, settings, originator: ORIGINATOR });
  const { id } = connection.provider;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const { token, sign } = await connection.credentials.access(signal);
  try {
    await (await new Server(connection).request("models", signal)).body?.cancel();
    return ok(`${id} answers${token || sign ? ", and accepts your credentials" : " without credentials"}`);
  } catch (error) {
    const status = error instanceof ModelFailure ? error.status : undefined;
    if (status === 401) throw new UserError(`${messageOf(error)}\nRun \`codex login\`, or correct the key for ${id}.`);
    if (!status) throw new UserError(`${messageOf(error)}\nCheck the network, any proxy, and the base_url of ${id}.`);
    const summary = `${id} answers, but HTTP ${status} for its list of models. Try a turn, to test your credentials.`;
    return { status: "warning", summary };
  }
}

/** Resolves to what the kernel keeps closed in the sandbox. */
async function runTrial(host: Host, config: Config, sandbox: SandboxPolicy | undefined): Promise<string[]> {
  const shells = new Shells(host, config, { threadId: "", withheld: credentialVariables(config.settings) });
  try {
    const session = await shells.start({ script: "echo ready", cwd: config.cwd, tty: false, sandbox }, () => {});
    const { text, exitCode } = await session.read(TIMEOUT_MS, new AbortController().signal);
    if (exitCode === 0 && text.includes("ready")) return session.launched.sandbox?.limits ?? [];
    const problem = exitCode === undefined ? "did not finish" : `exited with status ${exitCode}`;
    throw new UserError(`\`echo ready\` ${problem}. ${text.trim()}\nCheck your shell's profile.`);
  } finally {
    await shells.close();
  }
}

async function checkShell(host: Host, config: Config): Promise<Finding> {
  await runTrial(host, config, undefined);
  return ok(`${defaultShellOf(host, config).path} runs commands`);
}

async function checkSandbox(host: Host, config: Config): Promise<Finding> {
  const policy = sandboxPolicy(config, host);
  if (policy.unrestricted) {
    return { status: "warning", summary: 'It is off. To confine commands, set sandbox_mode = "workspace-write".' };
  }
  const limits = await runTrial(host, config, policy);
  if (limits.length > 0) return { status: "warning", summary: limits.join("\n") };
  return ok(`commands start under ${config.permissionProfile}`);
}

async function checkSnapshots(host: Host, config: Config): Promise<Finding> {
  const workspace = workspaceOf(host, config);
  const refusal = refusalFor(workspace);
  if (!config.settings.rewind_enabled) return { status: "skipped", summary: "rewind_enabled is false" };
  await takeTrialSnapshot(host, config);
  if (refusal) return { status: "warning", summary: `None are taken: ${refusal}. Work in a project's folder.` };
  if (!existsSync(workspace.storeDir)) return ok("a trial snapshot works, and this folder has none yet");
  const { objects, damaged } = await snapshotsOf(workspace, { onProgress() {} })("verify");
  if (damaged.length === 0) return ok(`a trial snapshot works, and this folder's ${objects} objects are whole`);
  const advice = "`codex rewind verify` lists them. New points are not affected.";
  throw new UserError(`${damaged.length} of this folder's ${objects} objects are damaged. ${advice}`);
}

function checkSettings(_: Host, config: Config): Finding {
  const lines = ignoredKeys(config).map((path) => aboutKey(config.layers, path, "has no effect."));
  return lines.length > 0 ? { status: "warning", summary: lines.join("\n") } : ok("none is ignored");
}

/** The checks that need a configuration. */
export const CHECKS: Record<string, (host: Host, config: Config) => Finding | Promise<Finding>> = {
  settings: checkSettings,
  "sign-in": checkSignIn,
  shell: checkShell,
  sandbox: checkSandbox,
  snapshots: checkSnapshots,
};
