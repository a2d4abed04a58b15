// Plain `codex`: the chat in the terminal.
import { createAgent } from "../agent/agent.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import type { Opening } from "../tui/onboarding/index.ts";
import { runTui } from "../tui/run.ts";
import type { Servers } from "../tui/ui.ts";
import { type FlagValues, UsageError } from "./command.ts";
import { connectRemote } from "./remote.ts";
import { type chatFlags, configRequest, inputOf, withModelFlags } from "./shared-flags.ts";

function daemonAccess(host: Host): Servers {
  return {
    controlDaemon: async (command) => (await import("../server/daemon/control.ts")).controlDaemon(host, command),
    async runAgents(cwd) {
      const env = { ...host.env, CODEX_HOME: host.codexHome };
      const child = Bun.spawn([host.executable, "agents"], { cwd, env, stdio: ["inherit", "inherit", "pipe"] });
      const [said, status] = await Promise.all([child.stderr.text(), child.exited]);
      if (status !== 0) throw new UserError(said.trim() || `codex agents ended with status ${status}.`);
    },
  };
}

export async function chat(
  host: Host,
  flags: FlagValues<typeof chatFlags>,
  prompt?: string,
  opening: Opening = { how: "start" },
): Promise<number> {
  if (flags["no-daemon"] && flags.remote) throw new UsageError("--no-daemon cannot be used with --remote.");
  return runTui({
    host,
    async connect(frontEnd) {
      const remote = await connectRemote(host, flags, frontEnd);
      return { agent: remote ?? createAgent(host, frontEnd), servers: { ...daemonAccess(host), remote } };
    },
    config: await withModelFlags(host, flags, configRequest(flags)),
    noAltScreen: flags["no-alt-screen"] ?? false,
    input: inputOf(host, flags, prompt),
    opening: { ...opening, inNewWorktree: flags.worktree },
  });
}
