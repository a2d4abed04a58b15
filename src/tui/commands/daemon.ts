// /agents and /daemon.
import type { DaemonCommand } from "../../protocol/daemon.ts";
import { pickFromOverview } from "../threads/overview.ts";
import type { Ui } from "../ui.ts";
import { type Choice, choose, confirm } from "../views/menu.ts";
import { resume, startNewThread } from "./threads.ts";

/** This chat's threads are not the daemon's, so `codex agents` takes over the terminal while the chat waits. */
async function runDaemonAgents(ui: Ui): Promise<void> {
  const { status } = await ui.servers.controlDaemon("version");
  const subtitle = "It runs threads in the background, until you stop it with /daemon.";
  if (status !== "running" && !(await confirm(ui, { title: "Start the daemon?", subtitle, yes: "Yes, start it" })))
    return;
  await ui.releaseTerminal(() => ui.servers.runAgents(ui.thread.cwd));
}

export async function agents(ui: Ui): Promise<void> {
  const { remote } = ui.servers;
  if (!remote) return runDaemonAgents(ui);
  const picked = await pickFromOverview(ui, remote);
  if (picked === "new") await startNewThread(ui, false);
  else if (picked) await resume(ui, picked.id);
}

export async function daemon(ui: Ui): Promise<void> {
  const { remote, controlDaemon } = ui.servers;
  if (remote)
    return ui.notice(`This chat runs in the server at ${remote.name}. Manage it with codex app-server daemon.`);
  const { appServerVersion: running, cliVersion } = await controlDaemon("version");
  const interrupts = running && "Interrupts its turns";
  const choices: Choice<DaemonCommand | undefined>[] = [
    { label: "Leave it as it is", value: undefined },
    running ? { label: "Stop it", description: interrupts, value: "stop" } : { label: "Start it", value: "start" },
    { label: `Pin it to a copy of this codEx, ${cliVersion}`, description: interrupts, value: "update" },
  ];
  const title = running ? `The daemon is running codEx ${running}` : "The daemon is not running";
  const command = await choose(ui, { title, subtitle: "This chat does not depend on it.", choices });
  if (!command) return;
  const { message, appServerVersion } = await controlDaemon(command);
  ui.notice(
    message ?? (appServerVersion ? "The daemon is running. See its threads with /agents." : "The daemon has stopped."),
  );
}
