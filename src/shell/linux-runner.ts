// Runs a thread's commands on Linux, in the user's shell and with what their profile sets up.
import { UserError } from "../host/errors.ts";
import { applyPolicy, launchEnvironment } from "./environment.ts";
import { Guardian } from "./guardian.ts";
import { type CommandRequest, findDefaultShell, type Invocation, invoke, type Shell, shellAt } from "./invocation.ts";
import { launch } from "./launch.ts";
import type { Launch, Launched } from "./launched.ts";
import { captureLogin, type Login } from "./login.ts";
import { isLogin, type Runner, type ShellContext } from "./runner.ts";

export class LinuxRunner implements Runner {
  private defaultShell: Shell | undefined;
  private guardian: Guardian | undefined;
  private login: Promise<Login> | undefined;

  constructor(private readonly context: ShellContext) {}

  shellFor(name?: string): Shell {
    this.defaultShell ??= findDefaultShell(this.context.host);
    return !name || name === this.defaultShell.name ? this.defaultShell : shellAt(name);
  }

  warmUp(): void {
    if (this.context.config.features.shell_snapshot) this.environmentFor({}).catch(() => {});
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

  runProgram(request: Launch): Promise<Launched> {
    return launch(request, this.context.host, this.guard());
  }

  async close(): Promise<void> {
    await this.guardian?.close();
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
