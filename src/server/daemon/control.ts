// What a person can ask of the daemon. One command runs at a time, and none downloads anything.
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { VERSION } from "../../host/identity.ts";
import { waitForLock } from "../../host/lock.ts";
import type { DaemonCommand, DaemonReport } from "../../protocol/daemon.ts";
import { controlSocketPath } from "../listen.ts";
import { type DaemonRecord, daemonFiles, findRunning, launch, terminate } from "./process.ts";
import { discardUnpinned, managedProgram, pinOwnPackage } from "./program.ts";

type Outcome = Partial<DaemonReport> & Pick<DaemonReport, "status">;

async function relaunch(host: Host, running: DaemonRecord | undefined, status: Outcome["status"]): Promise<Outcome> {
  const { path } = managedProgram(host);
  if (running) await terminate(host, running);
  const { pid, appServerVersion } = await launch(host, path);
  return { status, pid, appServerVersion };
}

const COMMANDS: Record<DaemonCommand, (host: Host, running: DaemonRecord | undefined) => Promise<Outcome>> = {
  version: async (_, running) => ({
    status: running ? "running" : "notRunning",
    appServerVersion: running?.appServerVersion,
  }),
  start: async (host, running) =>
    running
      ? { status: "alreadyRunning", appServerVersion: running.appServerVersion }
      : relaunch(host, running, "started"),
  restart: (host, running) => relaunch(host, running, "restarted"),
  bootstrap: (host, running) => relaunch(host, running, "bootstrapped"),
  async stop(host, running) {
    if (running) await terminate(host, running);
    return { status: running ? "stopped" : "notRunning" };
  },
  async update(host, running) {
    await pinOwnPackage(host);
    const restarted = running && (await relaunch(host, running, "updated"));
    discardUnpinned(host);
    const message = `The daemon is pinned to a copy of codEx ${VERSION}${running ? ", and has restarted" : ""}.`;
    const versions = { installedVersion: VERSION, runningVersion: restarted?.appServerVersion ?? null };
    return { ...restarted, status: "updated", ...versions, message };
  },
};

export async function controlDaemon(host: Host, command: DaemonCommand): Promise<DaemonReport> {
  if (host.platform === "win32") {
    throw new UserError("The daemon does not run on Windows. Use codex app-server --listen ws://IP:PORT and --remote.");
  }
  using _ = await waitForLock(daemonFiles(host).commandLock, "exclusive");
  const outcome = await COMMANDS[command](host, findRunning(host));
  const { path: managedCodexPath, version: managedCodexVersion } = managedProgram(host);
  const socketPath = controlSocketPath(host);
  return { ...outcome, backend: "pid", managedCodexPath, managedCodexVersion, socketPath, cliVersion: VERSION };
}
