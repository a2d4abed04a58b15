// Runs a thread's commands on Linux, in the user's shell and with what their profile sets up.
import { messageOf, UserError } from "../host/errors.ts";
import { applyPolicy, launchEnvironment } from "./environment.ts";
import { Guardian } from "./guardian.ts";
import { type CommandRequest, findDefaultShell, type Invocation, invoke, type Shell, shellAt } from "./invocation.ts";
import { launchUnconfined } from "./launch.ts";
import type { Launch, Launched } from "./launched.ts";
import { LinuxSandbox } from "./linux-sandbox.ts";
import { captureLogin, type Login } from "./login.ts";
import { isLogin, type Runner, type ShellContext } from "./runner.ts";

export class LinuxRunner implements Runner {
  private defaultShell: Shell | undefined;
  private guardian: Guardian | undefined;
  private login: Promise<Login> | undefined;
  private readonly sandbox: LinuxSandbox;

  constructor(private readonly context: ShellContext) {
    this.sandbox = new LinuxSandbox(context.host, context.closing);
  }

  shellFor(name?: string): Shell {
    this.defaultShell ??= findDefaultShell(this.context.host);
    return !name || name === this.defaultShell.name ? this.defaultShell : shellAt(name);
  }

  beginTurn(): void {
    this.sandbox.beginTurn();
  }

  warmUp(): void {
    const { config } = this.context;
    const isSandboxed = config.permissionProfile !== ":danger-full-access";
    if (isSandboxed) this.sandbox.findRepositories(config).catch(() => {});
    if (!config.features.shell_snapshot) return;
    this.environmentFor({})
      .then(({ env }) => (isSandboxed ? this.sandbox.openNamespaces(env) : undefined))
      .catch(() => {});
  }

  async commandPath(request: Pick<CommandRequest, "login">): Promise<string> {
    return (await this.environmentFor(request)).env.PATH ?? "";
  }

  async runScript(request: CommandRequest, onOutput: Launch["onOutput"]): Promise<Launched> {
    const { env, prelude } = await this.environmentFor(request);
    const shell = this.shellFor(request.shell);
    const path = Bun.which(shell.path, { PATH: env.PATH, cwd: request.cwd });
    if (!path) throw new UserError(`There is no shell ${shell.path}. The default is ${this.shellFor().path}.`);
    return this.runProgram({ ...request, ...this.invoke({ ...shell, path }, request.script, prelude), env, onOutput });
  }

  async runProgram(request: Launch): Promise<Launched> {
    const { sandbox: policy, argv } = request;
    const guardian = this.guard();
    if (policy && !policy.unrestricted) return this.sandbox.launch(request, policy, this.context.config, guardian);
    try {
      return launchUnconfined(request, guardian);
    } catch (error) {
      throw new UserError(`Cannot run ${argv[0]}: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.guardian?.close(), this.sandbox.close()]);
  }

  private invoke(shell: Shell, script: string, prelude: string): Invocation {
    // zsh reads .zshenv even for a script, unless it is told not to.
    const flags = shell.name === "zsh" ? "-fc" : "-c";
    return invoke(shell, flags, shell.name === this.shellFor().name ? prelude : "", script);
  }

  private async environmentFor(request: Pick<CommandRequest, "login">): Promise<Login> {
    const { host, config, withheld, threadId, secrets } = this.context;
    let source: Login = { env: launchEnvironment(host, withheld), prelude: "" };
    if (isLogin(request, this.context)) {
      if (!config.features.shell_snapshot) this.login = undefined;
      // Only the user's own shell is ever asked, because this runs outside the sandbox.
      this.login ??= captureLogin(this.shellFor(), source.env, this.guard());
      source = await this.login;
      secrets?.learn(source.env);
    }
    return { env: applyPolicy(source.env, config.settings, withheld, host, threadId), prelude: source.prelude };
  }

  private guard(): Guardian {
    this.context.closing.throwIfAborted();
    this.guardian ??= new Guardian(this.context.host);
    return this.guardian;
  }
}
