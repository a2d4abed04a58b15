// Runs a thread's commands on Windows, in PowerShell or Git Bash.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Config } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import { listFolder, makePrivateFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { findOnPath, foldersOf, isFile } from "../../host/windows/programs.ts";
import { type SandboxPolicy, sandboxPolicy } from "../../sandbox/policy.ts";
import { type Confinement, planConfinement } from "../../sandbox/windows/plan.ts";
import { applyPolicy, launchEnvironment, type Variables } from "../environment.ts";
import type { CommandRequest, Shell } from "../invocation.ts";
import type { Launch, Launched } from "../launched.ts";
import { isLogin, type Runner, type ShellContext } from "../runner.ts";
import { findWindowsShell, type Machine, shellNamed } from "./discovery.ts";
import { launchOnWindows, type WindowsLaunch } from "./launch.ts";
import { checkSandbox, type RunConfined } from "./sandbox-check.ts";
import { SCRIPT_VARIABLE, scriptFile } from "./scripts.ts";

const STALE_MS = 7 * 24 * 3600_000;

function machineOf(host: Host, config: Config): Machine {
  return { env: host.env, isFile, writableRoots: sandboxPolicy(config, host).writableRoots };
}

export function defaultWindowsShell(host: Host, config: Config): Shell {
  return findWindowsShell(config.settings.windows.agent_shell, machineOf(host, config));
}

export class WindowsRunner implements Runner {
  private readonly sandboxChecks = new Map<string, Promise<void>>();
  private defaultShell: { config: Config; shell: Shell } | undefined;

  constructor(private readonly context: ShellContext) {}

  shellFor(name?: string): Shell {
    const { host, config } = this.context;
    if (this.defaultShell?.config !== config) this.defaultShell = { config, shell: defaultWindowsShell(host, config) };
    const usual = this.defaultShell.shell;
    return !name || name === usual.name ? usual : shellNamed(name, machineOf(host, config));
  }

  /** Removes the scripts that a killed codEx left. The sandbox check changes permissions, so it waits for a command. */
  warmUp(): void {
    for (const name of listFolder(this.folder)) removeScript(join(this.folder, name), STALE_MS);
  }

  /** Git Bash puts these folders of its own first. */
  async commandPath(): Promise<string> {
    const { root } = this.shellFor();
    const own = root ? ["mingw64\\bin", "usr\\local\\bin", "usr\\bin"].map((folder) => join(root, folder)) : [];
    return [...(root ? [join(this.context.host.home, "bin")] : []), ...own, this.environment().PATH].join(";");
  }

  async runScript(request: CommandRequest, onOutput: Launch["onOutput"]): Promise<Launched> {
    const { script, cwd, tty } = request;
    const shell = this.shellFor(request.shell);
    const confinement = await this.confine(request.sandbox, shell.flavour === "cmd" ? this.shellFor() : shell);
    const login = isLogin(request, this.context);
    return this.launch(shell, script, login, { cwd, tty, env: this.environment(), confinement, onOutput });
  }

  async runProgram({ argv: [name = "", ...args], sandbox, ...request }: Launch): Promise<Launched> {
    const [base, folders] = /[\\/]/.test(name)
      ? [name.replace(/.*[\\/]/, ""), [resolve(request.cwd, name, "..")]]
      : [name, foldersOf(request.env.PATH)];
    const program = findOnPath(/\.exe$/i.test(base) ? [base] : [`${base}.exe`], folders, isFile);
    if (!program) throw new UserError(`Cannot run ${name}: there is no such .exe. Run a script through its shell.`);
    const confinement = await this.confine(sandbox, this.shellFor());
    using owner = new DisposableStack();
    return launchOnWindows({ ...request, argv: [program, ...args], confinement }, this.context.host, owner);
  }

  /** Each command's job has ended with it. */
  async close(): Promise<void> {}

  /** The folder for scripts, which no command can write to. */
  private get folder(): string {
    return join(this.context.host.codexHome, "tmp", "scripts");
  }

  private environment(): Variables {
    const { host, config, withheld, threadId } = this.context;
    const env = applyPolicy(launchEnvironment(host, withheld), config.settings, withheld, host, threadId);
    // CHERE_INVOKING keeps a login shell in its folder. Python would otherwise write to pipes in the old code page.
    return { CHERE_INVOKING: "1", PYTHONIOENCODING: "utf-8", ...env };
  }

  private async confine(policy: SandboxPolicy | undefined, shell: Shell): Promise<Confinement | undefined> {
    if (!policy || policy.unrestricted) return undefined;
    const { config, closing } = this.context;
    const confinement = planConfinement(policy, config.settings.windows);
    const run: RunConfined = (script, env, onOutput) => {
      const request = { cwd: config.cwd, tty: false, env: { ...this.environment(), ...env }, confinement, onOutput };
      return this.launch(shell, script, false, request);
    };
    const key = JSON.stringify([shell.path, confinement]);
    await this.sandboxChecks.getOrInsertComputed(key, () => checkSandbox(shell, this.folder, run, closing));
    return confinement;
  }

  private launch(shell: Shell, script: string, login: boolean, request: Omit<WindowsLaunch, "argv">): Launched {
    this.context.closing.throwIfAborted();
    const file = scriptFile(shell, script, {
      login,
      tty: request.tty,
      withheld: this.context.withheld,
      given: Object.keys(request.env),
    });
    const path = join(this.folder, `${crypto.randomUUID()}.${file.extension}`);
    using owner = new DisposableStack();
    makePrivateFolder(this.folder);
    writeFileSync(path, file.content);
    owner.defer(() => removeScript(path));
    const env = { ...request.env, [SCRIPT_VARIABLE]: path };
    return launchOnWindows({ ...request, argv: file.argv(path), env }, this.context.host, owner);
  }
}

function removeScript(path: string, olderThanMs?: number): void {
  try {
    if (!olderThanMs || Date.now() - statSync(path).mtimeMs > olderThanMs) rmSync(path, { force: true });
  } catch {
    // A virus scanner has the file open, which is no reason to lose the command's result.
  }
}
