// The commands of one thread. None outlives `close`, or this process.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { isFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { CommandRequest, Shell } from "./invocation.ts";
import { pathAsSeenBy, runnerFor } from "./platform.ts";
import { isLogin, type Runner, type ShellContext } from "./runner.ts";
import { OutputRecorder, Session } from "./session.ts";

export type { CommandRequest, Session };

export const MAX_RUNNING_SESSIONS = 64;

export class Shells {
  private readonly context: ShellContext;
  private readonly runner: Runner;
  private readonly closed = new AbortController();
  private readonly sessions = new Map<number, Session>();
  private readonly starting = new Set<Promise<unknown>>();
  // A resumed thread's history names old sessions, which must not be taken for new ones.
  private nextId = 1000 + Math.floor(Math.random() * 90_000);
  private closing: Promise<void> | undefined;

  constructor(host: Host, config: Config, options: Pick<ShellContext, "threadId" | "withheld" | "secrets">) {
    this.context = { host, config, ...options, closing: this.closed.signal };
    this.runner = runnerFor(this.context);
  }

  newSessionId(): number {
    return this.nextId++;
  }

  /** Changes the settings of the commands that start from now on. */
  reconfigure(config: Config, withheld: string[]): void {
    Object.assign(this.context, { config, withheld });
  }

  get defaultShell(): Shell {
    return this.shellFor({});
  }

  shellFor({ shell }: Pick<CommandRequest, "shell">): Shell {
    return this.runner.shellFor(shell);
  }

  /** Converts a path that the model gave into one for the file tools. */
  pathOf(given: string): string {
    return pathAsSeenBy(this.defaultShell, given, this.context.config.workspaceRoots);
  }

  beginTurn(): void {
    this.runner.beginTurn?.();
  }

  warmUp(): void {
    this.runner.warmUp();
  }

  /** The command as a person would type it. */
  argvOf(request: Pick<CommandRequest, "script" | "shell" | "login">): string[] {
    const { path, flavour } = this.shellFor(request);
    const posix = isLogin(request, this.context) ? "-lc" : "-c";
    return [path, { posix, "git-bash": posix, powershell: "-Command", cmd: "/c" }[flavour], request.script];
  }

  commandPath(request: Pick<CommandRequest, "login">): Promise<string> {
    return this.runner.commandPath(request);
  }

  /** Rejects with a `UserError`, such as `SandboxUnavailable`, only if nothing of the command ran. */
  async start(request: CommandRequest, onOutput: (text: string) => void): Promise<Session> {
    if (this.running().length + this.starting.size >= MAX_RUNNING_SESSIONS) {
      throw new UserError(`${MAX_RUNNING_SESSIONS} commands are running, which is the limit. Stop one first.`);
    }
    const starting = this.launch(request, onOutput);
    this.starting.add(starting);
    return starting.finally(() => this.starting.delete(starting));
  }

  /** A session is found until a read has reported its exit. */
  session(id: number): Session | undefined {
    const session = this.sessions.get(id);
    return session?.state === "reported" ? undefined : session;
  }

  running(): Session[] {
    return [...this.sessions.values()].filter(({ state }) => state === "running");
  }

  /** The background commands whose end no read has reported. Each is returned once. */
  takeEndedInBackground(): Session[] {
    const ended = [...this.sessions.values()].filter((session) => session.isInBackground && session.state === "exited");
    for (const session of ended) session.isInBackground = false;
    return ended;
  }

  /** Ends every process that a command started. */
  close(): Promise<void> {
    this.closing ??= this.endEverything();
    return this.closing;
  }

  private async endEverything(): Promise<void> {
    this.closed.abort(new UserError("The thread has closed, so the command did not run."));
    await Promise.allSettled(this.starting);
    await Promise.all(this.running().map((session) => session.kill()));
    await this.runner.close();
  }

  private async launch(request: CommandRequest, onOutput: (text: string) => void): Promise<Session> {
    if (request.login && !this.context.config.settings.allow_login_shell) {
      throw new UserError("allow_login_shell is false in config.toml. Run the command without login: true.");
    }
    if (!isFolder(request.cwd)) throw new UserError(`Cannot run a command in ${request.cwd}: there is no such folder.`);
    const recorder = new OutputRecorder(onOutput, request.wholeOutputMb);
    const launched = await this.runner.runScript(request, (bytes) => recorder.add(bytes));
    const session = new Session(request.sessionId ?? this.newSessionId(), request, launched, recorder);
    this.forgetFinished();
    this.sessions.set(session.id, session);
    return session;
  }

  /** Limits how many exited sessions keep their unread output. */
  private forgetFinished(): void {
    const sessions = [...this.sessions.values()];
    const abandoned = sessions.filter(({ state }) => state === "exited").slice(0, -MAX_RUNNING_SESSIONS);
    for (const { id } of [...abandoned, ...sessions.filter(({ state }) => state === "reported")])
      this.sessions.delete(id);
  }
}
