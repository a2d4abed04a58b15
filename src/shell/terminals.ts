// The commands of one thread. None outlives `close`, or this process.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { bundledPathDir } from "../install/layout.ts";
import { agentVariables, applyPolicy, launchEnvironment, type Variables } from "./environment.ts";
import { Guardian } from "./guardian.ts";
import { type CommandRequest, findDefaultShell, invoke, quote, type Shell, shellAt } from "./invocation.ts";
import { launch } from "./launch.ts";
import { captureLogin, type Login } from "./login.ts";
import { Recorder, Session } from "./session.ts";

export type { CommandRequest, Session };

export const MAX_RUNNING_SESSIONS = 64;

export interface ShellsOptions {
  threadId: string;
  /** The names of variables that hold codEx's credentials. */
  withheld: string[];
}

export class Shells {
  readonly #host: Host;
  #config: Config;
  #options: ShellsOptions;
  readonly #sessions = new Map<number, Session>();
  readonly #starting = new Set<Promise<unknown>>();
  // A resumed thread's history names old sessions, which must not be taken for new ones.
  #nextId = 1000 + Math.floor(Math.random() * 90_000);
  #defaultShell: Shell | undefined;
  #guardian: Guardian | undefined;
  #login: Promise<Login> | undefined;
  #closing: Promise<void> | undefined;

  constructor(host: Host, config: Config, options: ShellsOptions) {
    this.#host = host;
    this.#config = config;
    this.#options = options;
  }

  /** For the commands that start from now on. */
  reconfigure(config: Config, withheld: string[]): void {
    this.#config = config;
    this.#options = { ...this.#options, withheld };
  }

  get defaultShell(): Shell {
    this.#defaultShell ??= findDefaultShell(this.#host);
    return this.#defaultShell;
  }

  /** Does now what the first command would otherwise wait for. That command reports whatever fails here. */
  warmUp(): void {
    this.#environmentFor({}).catch(() => {});
  }

  /** The command as a person would type it. */
  argvOf(request: Pick<CommandRequest, "script" | "shell" | "login">): string[] {
    return [this.#shellFor(request).path, this.#isLogin(request) ? "-lc" : "-c", request.script];
  }

  /** The PATH that the command would start with. */
  async commandPath(request: Pick<CommandRequest, "login">): Promise<string> {
    return (await this.#environmentFor(request)).env.PATH ?? "";
  }

  /** Rejects with a `UserError`, such as `SandboxUnavailable`, only if nothing of the command ran. */
  async start(request: CommandRequest, onOutput: (text: string) => void): Promise<Session> {
    if (this.running().length + this.#starting.size >= MAX_RUNNING_SESSIONS) {
      throw new UserError(`${MAX_RUNNING_SESSIONS} commands are running, which is the limit. Stop one first.`);
    }
    const starting = this.#start(request, onOutput);
    this.#starting.add(starting);
    return starting.finally(() => this.#starting.delete(starting));
  }

  /** A session is found until a read has reported its exit. */
  session(id: number): Session | undefined {
    const session = this.#sessions.get(id);
    return session?.state === "spent" ? undefined : session;
  }

  running(): Session[] {
    return [...this.#sessions.values()].filter(({ state }) => state === "running");
  }

  /** Ends every process that a command started. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    await Promise.allSettled(this.#starting);
    await Promise.all(this.running().map((session) => session.kill()));
    await this.#guardian?.close();
  }

  async #start(request: CommandRequest, onOutput: (text: string) => void): Promise<Session> {
    if (request.login && !this.#config.settings.allow_login_shell) {
      throw new UserError("allow_login_shell is false in config.toml. Run the command without login: true.");
    }
    const { env, prelude } = await this.#environmentFor(request);
    const shell = this.#shellFor(request);
    const path = Bun.which(shell.path, { PATH: env.PATH, cwd: request.cwd });
    if (!path) throw new UserError(`There is no shell ${shell.path}. The default is ${this.defaultShell.path}.`);
    const invocation = this.#invoke({ ...shell, path }, request, prelude);
    const recorder = new Recorder(onOutput);
    const launched = await launch(
      { ...request, ...invocation, env, onOutput: (bytes) => recorder.add(bytes) },
      this.#host,
      this.#guard(),
    );
    const session = new Session(this.#nextId++, request, launched, recorder);
    this.#forgetFinished();
    this.#sessions.set(session.id, session);
    return session;
  }

  #invoke(shell: Shell, request: CommandRequest, prelude: string) {
    if (this.#isLogin(request) && !this.#config.features.shell_snapshot) {
      // The profile runs with each command, and may export the credentials again.
      const { set } = this.#config.settings.shell_environment_policy;
      const unset = this.#options.withheld.filter((name) => !(name in set)).map((name) => `unset ${quote(name)}\n`);
      const path = `PATH=${quote(bundledPathDir(this.#host))}:$PATH\n`;
      return invoke(shell, "-lc", [path, ...unset].join(""), request.script);
    }
    // zsh reads .zshenv even for a script, unless it is told not to.
    const flags = shell.name === "zsh" ? "-fc" : "-c";
    return invoke(shell, flags, shell.name === this.defaultShell.name ? prelude : "", request.script);
  }

  #shellFor({ shell }: Pick<CommandRequest, "shell">): Shell {
    return !shell || shell === this.defaultShell.name ? this.defaultShell : shellAt(shell);
  }

  #isLogin(request: Pick<CommandRequest, "login">): boolean {
    return this.#config.settings.allow_login_shell && request.login !== false;
  }

  async #environmentFor(request: Pick<CommandRequest, "login">): Promise<{ env: Variables; prelude: string }> {
    const { threadId, withheld } = this.#options;
    let source: Login = { env: launchEnvironment(this.#host, withheld), prelude: "" };
    if (this.#isLogin(request) && this.#config.features.shell_snapshot) {
      // Only the user's own shell is ever asked, because this runs outside the sandbox.
      this.#login ??= captureLogin(this.defaultShell, source.env, this.#guard());
      source = await this.#login;
    }
    const env = applyPolicy(source.env, this.#config.settings, withheld, this.#host);
    return { env: { ...env, ...agentVariables(threadId) }, prelude: source.prelude };
  }

  #guard(): Guardian {
    if (this.#closing) throw new UserError("The thread has closed, so the command did not run.");
    this.#guardian ??= new Guardian(this.#host);
    return this.#guardian;
  }

  /** Output that nobody came back for is kept, but not without end. */
  #forgetFinished(): void {
    const sessions = [...this.#sessions.values()];
    const abandoned = sessions.filter(({ state }) => state === "exited").slice(0, -MAX_RUNNING_SESSIONS);
    for (const { id } of [...abandoned, ...sessions.filter(({ state }) => state === "spent")])
      this.#sessions.delete(id);
  }
}
