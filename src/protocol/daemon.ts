// The background server, as the command line and the chat report it.

export type DaemonCommand = "start" | "restart" | "bootstrap" | "stop" | "version" | "update";

export interface DaemonReport {
  status:
    | "started"
    | "alreadyRunning"
    | "restarted"
    | "bootstrapped"
    | "stopped"
    | "notRunning"
    | "running"
    | "updated";
  backend: "pid";
  managedCodexPath: string;
  managedCodexVersion: string;
  socketPath: string;
  cliVersion: string;
  /** While it runs. */
  appServerVersion?: string;
  /** When it has just started. */
  pid?: number;
  /** These three follow an update. */
  installedVersion?: string;
  runningVersion?: string | null;
  message?: string;
}
