// Which agent a command works with: one in this process, or with `--remote` a server's.
import type { Host } from "../host/host.ts";
import { ORIGINATOR } from "../host/identity.ts";
import type { Agent, FrontEnd } from "../protocol/agent.ts";
import type { RemoteAgent } from "../server/remote/agent.ts";
import { type FlagValues, UsageError } from "./command.ts";
import type { remoteFlags } from "./shared-flags.ts";

type RemoteFlags = FlagValues<typeof remoteFlags>;

export const UNATTENDED: FrontEnd = {
  originator: ORIGINATOR,
  source: "cli",
  onEvent: () => {},
  ask: async () => ({ decision: "cancel" }),
};

/** Resolves to undefined without `--remote`. */
export async function connectRemote(
  host: Host,
  flags: RemoteFlags,
  frontEnd: FrontEnd,
): Promise<RemoteAgent | undefined> {
  const { remote: address, "remote-auth-token-env": tokenVariable } = flags;
  if (address === undefined) {
    if (tokenVariable !== undefined) throw new UsageError("--remote-auth-token-env needs --remote.");
    return undefined;
  }
  const [{ endpointOf }, { RemoteAgent }] = await Promise.all([
    import("../server/remote/dial.ts"),
    import("../server/remote/agent.ts"),
  ]);
  return RemoteAgent.connect(endpointOf(host, address, tokenVariable), frontEnd);
}

/** Gives an agent to a command that manages threads and runs no turn. */
export async function withAgent<T>(host: Host, flags: RemoteFlags, use: (agent: Agent) => Promise<T>): Promise<T> {
  const agent =
    (await connectRemote(host, flags, UNATTENDED)) ?? (await import("../agent/agent.ts")).createAgent(host, UNATTENDED);
  try {
    return await use(agent);
  } finally {
    await agent.close();
  }
}
