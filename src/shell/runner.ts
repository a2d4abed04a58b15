// The seam between a thread's commands and the system that runs them.
import type { Config } from "../config/config.ts";
import type { Host } from "../host/host.ts";
import type { Secrets } from "../host/secrets.ts";
import type { CommandRequest, Shell } from "./invocation.ts";
import type { Launch, Launched } from "./launched.ts";

/** A runner reads this afresh for each command, because a thread's settings can change. */
export interface ShellContext {
  host: Host;
  config: Config;
  threadId: string;
  /** The names of variables that hold codEx's credentials. */
  withheld: string[];
  /** Learns of the secrets that the user's profile exports. */
  secrets?: Secrets;
  /** No command starts once this signal has fired. */
  closing: AbortSignal;
}

export interface Runner {
  /** Returns the named shell, or the default one. */
  shellFor(name?: string): Shell;
  beginTurn?(): void;
  /** Does now what the first command would otherwise wait for. That command reports whatever fails here. */
  warmUp(): void;
  /** The PATH that a command of the default shell would start with. */
  commandPath(request: Pick<CommandRequest, "login">): Promise<string>;
  /** Both run methods resolve once the process has begun. It never runs outside a sandbox that was asked for. */
  runScript(request: CommandRequest, onOutput: Launch["onOutput"]): Promise<Launched>;
  runProgram(request: Launch): Promise<Launched>;
  /** Ends what finished commands left in the background. */
  close(): Promise<void>;
}

export function isLogin(request: Pick<CommandRequest, "login">, { config }: ShellContext): boolean {
  return config.settings.allow_login_shell && request.login !== false;
}
